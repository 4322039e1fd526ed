#include "storage/remote/server_url.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "storage/remote/s3/service.h"

namespace forage::remote {
namespace {

// A path's "?" and "%" are its own, so this leaves options to the caller.
ServerUrl SplitUri(std::string_view text) {
  const std::size_t mark = std::min(text.find("://"), text.size());
  ServerUrl url{.scheme = ToLower(text.substr(0, mark))};
  text.remove_prefix(std::min(mark + 3, text.size()));
  std::string_view authority = text.substr(0, text.find('/'));
  url.path = (Path() / text.substr(authority.size())).absolute();
  if (url.path == "/") url.path.clear();
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    url.user = authority.substr(0, at);
    authority.remove_prefix(at + 1);
  }
  url.hosts = Split(authority, ',');
  return url;
}

std::string WithoutPort(const std::string& host) {
  return ToLower(host.substr(0, host.find(':', host.find(']') + 1)));
}

}  // namespace

ServerUrl ServerUrl::OfFileSystem(const Settings& settings) {
  const std::string_view text = settings.filesystem;
  const std::size_t mark = std::min(text.find('?'), text.size());
  ServerUrl url = SplitUri(text.substr(0, mark));
  const auto refuse = [](std::string cause, std::string fix) {
    return Error({"the filesystem setting", std::move(cause), std::move(fix)});
  };
  if (url.hosts.empty() || std::ranges::count(url.hosts, "") > 0)
    throw refuse("it names no server", "write webhdfs://HOST:9870 or s3://BUCKET");
  if (url.IsS3() && !url.user.empty()) {
    const Service& service = *FindService(url.scheme);
    throw refuse("it holds keys", fmt::format("put them in {} and {}", service.access_key_variable,
                                              service.secret_key_variable));
  }
  if (!url.IsS3() && !url.path.empty())
    throw refuse("it has a path", "leave it off, and set warehouse");
  const std::vector<std::string> known =
      url.IsS3() ? std::vector<std::string>{"endpoint", "region", "addressing", "parts"}
                 : std::vector<std::string>{"name"};
  for (const std::string& option : Split(text.substr(std::min(mark + 1, text.size())), '&')) {
    if (option.empty()) continue;
    const std::string name = option.substr(0, option.find('='));
    if (std::ranges::count(known, name) == 0)
      throw refuse("there is no option " + Quoted(name),
                   NearNameHint(name, known, "use " + Join(known, ", ")));
    url.options[name] = PercentDecode(option.substr(std::min(name.size() + 1, option.size())));
  }
  return url;
}

bool ServerUrl::IsS3() const { return FindService(scheme) != nullptr; }

std::string ServerUrl::Bucket() const {
  return scheme == "oss" ? hosts.front().substr(0, hosts.front().find('.')) : hosts.front();
}

std::string ServerUrl::EndpointInHost() const {
  return hosts.front().substr(std::min(Bucket().size() + 1, hosts.front().size()));
}

std::string ServerUrl::Option(const std::string& name, const std::string& otherwise) const {
  const auto found = options.find(name);
  return found == options.end() ? otherwise : found->second;
}

std::optional<Path> PathOn(const ServerUrl& file_system, std::string_view uri) {
  const ServerUrl given = SplitUri(uri);
  if (given.hosts.size() != 1 || FindService(given.scheme) != FindService(file_system.scheme))
    return std::nullopt;
  const Path path = Path() / given.path;
  if (file_system.IsS3()) {
    // OSS-HDFS keeps other files than the bucket of the same name.
    if (given.Bucket() != file_system.Bucket() ||
        given.EndpointInHost().ends_with(kOssHdfsDomain) ||
        !(Path() / file_system.path).Contains(path))
      return std::nullopt;
    return Path() / given.path.substr(file_system.path.size());
  }
  if (!given.scheme.ends_with("hdfs")) return std::nullopt;
  const auto is_given = [&](const std::string& host) {
    return !host.empty() && WithoutPort(host) == WithoutPort(given.hosts[0]);
  };
  return is_given(file_system.Option("name")) || std::ranges::any_of(file_system.hosts, is_given)
             ? std::optional(path)
             : std::nullopt;
}

}  // namespace forage::remote
