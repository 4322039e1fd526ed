#include "storage/remote/hdfs/name_nodes.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"
#include "net/failover.h"

namespace forage::remote {
namespace {

// A host with no port is tried on Hadoop 3's, and then on Hadoop 2's.
std::vector<std::string> ServersOf(const ServerUrl& url) {
  const bool uses_tls = url.scheme == "swebhdfs";
  const auto ports = uses_tls ? std::array{":9871", ":50470"} : std::array{":9870", ":50070"};
  std::vector<std::string> servers;
  for (const std::string_view port : ports) {
    for (const std::string& host : url.hosts) {
      const bool has_port = host.find(':', host.find(']') + 1) != std::string::npos;
      if (has_port && port != ports.front()) continue;
      servers.push_back(
          fmt::format("http{}://{}{}", uses_tls ? "s" : "", host, has_port ? "" : port));
    }
  }
  return servers;
}

TransientError NotActive(const std::string& server, std::string cause) {
  return TransientError(
      {server, std::move(cause),
       "list every NameNode in the filesystem setting, and check that one is active"});
}

}  // namespace

NameNodes::NameNodes(const ServerUrl& url, const Settings& settings)
    : url_(url),
      servers_(ServersOf(url)),
      user_(UrlEncoded(url.user.empty() ? CurrentUserName() : url.user)),
      patience_(Patience(settings)) {}

std::string NameNodes::Url(const Path& path) const {
  return fmt::format("{}://{}{}", url_.scheme, Join(url_.hosts, ","), path.absolute());
}

HttpReply NameNodes::Send(const std::string& method, const std::string& url) {
  return pool_.Send({.method = method, .url = url, .negotiates = true});
}

HttpReply NameNodes::AskActive(const std::function<HttpReply(const std::string&)>& ask) {
  const std::size_t known = active_;
  HttpReply reply;
  net::TryInTurn(servers_.size(), [&](std::size_t tried) {
    const std::size_t index = ((known == kNoneYet ? 0 : known) + tried) % servers_.size();
    const std::string& server = servers_[index];
    if (tried == 1) active_ = kNoneYet;  // It may come back in another role.
    // An Observer answers reads, from a state that may be minutes old. Versions that lack this
    // page have no Observers.
    if (index != known && url_.hosts.size() > 1 &&
        Send("GET", server + "/isActive").status == 405) {
      has_answered_ = true;
      throw NotActive(server, "this NameNode is not the active one");
    }
    reply = ask(server);
    has_answered_ = true;
    if (IsNotReady(reply)) throw NotActive(server, FirstLineOfRefusal(reply));
    active_ = index;
  });
  return reply;
}

HttpReply NameNodes::AskOnce(const std::string& method, const Path& path,
                             const std::string& operation) {
  return AskActive([&](const std::string& server) {
    const auto url = [&](const std::string& encoded_path, std::string_view what) {
      return fmt::format("{}/webhdfs/v1{}?op={}&user.name={}", server, encoded_path, what, user_);
    };
    // A NameNode decodes a path twice only for a GET.
    if (method != "GET") return Send(method, url(UrlEncoded(path.absolute(), true), operation));
    const auto get = [&](const std::string& probe) {
      HttpReply reply = Send("GET", url(probe, "GETFILESTATUS"));
      if (IsNotReady(reply)) throw NotActive(server, FirstLineOfRefusal(reply));
      return reply;
    };
    return Send(method, url(encoding_.Encode(server, path.absolute(), get), operation));
  });
}

HttpReply NameNodes::Ask(const std::string& method, const Path& path,
                         const std::string& operation) {
  try {
    return AskOnce(method, path, operation);
  } catch (const TransientError&) {
    if (!has_answered_) throw;
  }
  return Persist(patience_, [&] { return AskOnce(method, path, operation); });
}

// The NameNode leaves ";" and "+" in the path as they are, and some DataNodes then cut the path
// there or read a blank. The path is kept otherwise, as a Router may have changed it.
std::string NameNodes::DataNodeUrl(const std::string& location) {
  const std::size_t path_start = location.find("/webhdfs/v1/");
  const std::size_t query_start = location.find("?op=");
  // HttpFS and gateways name themselves, and no NameNode.
  if (path_start >= query_start ||
      location.find("&namenoderpcaddress=", query_start) == std::string::npos)
    return location;
  const std::string server = location.substr(0, path_start);
  const std::string query = location.substr(query_start);
  const std::string path = PercentDecode(location.substr(path_start, query_start - path_start));
  const auto get = [&](const std::string& probe) {
    return Send("GET", server + "/webhdfs/v1" + probe + "?op=OPEN" + query.substr(query.find('&')));
  };
  return server + encoding_.Encode(server, path, get) + query;
}

HttpReply NameNodes::Follow(const std::string& method, const HttpReply& redirect,
                            const InputFile* body) {
  const std::string location = redirect.Header("Location");
  if (redirect.status != 307 || location.empty()) return redirect;
  if (url_.scheme == "swebhdfs" && !location.starts_with("https:")) {
    throw Error({Url(Path()), "the NameNode named a DataNode without TLS",
                 "set dfs.http.policy to HTTPS_ONLY, or use webhdfs://"});
  }
  // HttpFS names itself, and then wants Kerberos again. A DataNode takes the token in the address.
  HttpRequest request{.method = method, .url = DataNodeUrl(location), .negotiates = true};
  if (body != nullptr) {
    request.body_bytes = body->size_bytes();
    request.read_body = [body](std::int64_t offset, std::span<char> into) {
      body->ReadAt(offset, into);
    };
  }
  return pool_.Send(std::move(request));
}

HttpReply NameNodes::Page(const std::string& address) {
  Ask("GET", Path(), "GETFILESTATUS");
  return AskActive([&](const std::string& server) {
    return Send("GET", fmt::format("{}{}&user.name={}", server, address, user_));
  });
}

}  // namespace forage::remote
