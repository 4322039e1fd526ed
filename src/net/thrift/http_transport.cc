#include <fmt/format.h>

#include "net/http_client.h"
#include "net/thrift/transport.h"

namespace forage::thrift {
namespace {

HttpOptions HttpOptionsOf(const Service& service, const HttpEndpoint& endpoint,
                          const std::function<void()>& while_waiting) {
  HttpOptions options;
  if (service.tls) options.trust = *service.tls;
  options.connection_fix =
      "check that the server runs, and that ;ssl=true is in the URL if, and only if, it uses TLS";
  options.silence_timeout = service.timeout;
  options.while_waiting = while_waiting;
  options.keeps_cookies = endpoint.keeps_cookies;
  options.cookies = endpoint.cookies;
  options.uses_proxy = false;  // Java's clients take none from the environment.
  return options;
}

class HttpTransport : public Transport {
 public:
  HttpTransport(const Service& service, const HttpEndpoint& endpoint, const Address& address,
                const std::function<void()>& while_waiting)
      : login_(service.login),
        host_(address.host),
        url_(fmt::format("{}://{}{}", service.tls ? "https" : "http", address.ToString(),
                         endpoint.path)),
        headers_(endpoint.headers),
        client_(HttpOptionsOf(service, endpoint, while_waiting)) {
    // Hive's filters against forged requests want the last two.
    headers_.insert(headers_.end(),
                    {"Content-Type: application/x-thrift", "Accept: application/x-thrift",
                     "X-XSRF-HEADER: true", "X-CSRF-TOKEN: true"});
  }

  void Send(std::string call) override {
    // Sent twice, a call would run a statement twice or skip a result's rows.
    HttpRequest request{
        .method = "POST", .url = url_, .headers = headers_, .body = call, .may_repeat = false};
    AddLogin(request);
    HttpReply reply = client_.Send(request);
    CheckStatus(reply.status);
    has_logged_in_ = true;
    answer_ = std::move(reply.body);
    unread_ = answer_;
  }

  void Fill(std::span<char> into) override {
    if (into.size() > unread_.size()) throw TransientError({.cause = "the answer was cut off"});
    unread_.remove_prefix(unread_.copy(into.data(), into.size()));
  }

 private:
  // The server looks at the login only when its cookie is missing or stale, so sending both costs
  // nothing and spares a round trip then.
  void AddLogin(HttpRequest& request) const {
    if (login_.mechanism != Login::Mechanism::kKerberos) {
      request.user = login_.user;
      request.password = login_.password.Reveal();
      return;
    }
    try {
      request.headers.push_back("Authorization: Negotiate " + NegotiateToken(login_, host_));
    } catch (const Error&) {
      if (!has_logged_in_) throw;  // Otherwise the cookie may outlast the ticket.
    }
  }

  void CheckStatus(int status) const {
    if (status == 200) return;
    const std::string answered = fmt::format("the server answered HTTP {}", status);
    if (status == 401 || status == 403)
      throw Error({.cause = fmt::format("the server refused the login (HTTP {})", status)});
    if (status >= 500) throw TransientError({.cause = answered, .fix = "see the server's log"});
    throw Error({.cause = answered, .fix = "check httpPath, and whether it needs ssl=true"});
  }

  Login login_;
  std::string host_;
  std::string url_;
  std::vector<std::string> headers_;
  HttpClient client_;
  bool has_logged_in_ = false;
  std::string answer_;
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<Transport> OpenHttpTransport(const Service& service, const Address& address,
                                             const std::function<void()>& while_waiting) {
  return std::make_unique<HttpTransport>(service, service.http.value(), address, while_waiting);
}

}  // namespace forage::thrift
