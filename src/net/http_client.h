#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "net/trust_store.h"

namespace forage {

struct HttpRequest {
  std::string method;
  std::string url;
  std::vector<std::string> headers;
  std::string_view body;
  bool negotiates = false;  // Answers a request for Kerberos.
  // For AWS's signature: "aws:amz:REGION:s3", and the keys.
  std::string signing_scope;
  std::string access_key;
  std::string secret_key;
  // For Basic authentication.
  std::string user;
  std::string password;
  // libcurl sends a request again if a kept connection closes before any answer, though the server
  // may have acted on it.
  bool may_repeat = true;
  // A URL such as http://host:3128. It takes the place of any proxy that the environment names.
  std::string proxy;
  std::string proxy_user;
  std::string proxy_password;
  // In place of `body`, one too large for memory. `read_body` fills all of `into`, and may be asked
  // for the same bytes again.
  std::int64_t body_bytes = 0;
  std::function<void(std::int64_t offset, std::span<char> into)> read_body;
};

struct HttpReply {
  int status = 0;
  std::string body;
  // By lower-case name. The values of a repeated header are joined by commas.
  std::map<std::string, std::string> headers;
  bool is_unframed = false;  // Only a closed connection ended it, so it may have been cut off.

  // Empty if there is none.
  std::string Header(std::string_view name) const;
};

struct HttpOptions {
  net::Trust trust;
  std::chrono::seconds connect_timeout{10};
  std::chrono::seconds silence_timeout{120};
  std::string connection_fix = "check the address, or try later";
  std::string timeout_fix = "check the server and the network";
  std::function<void()> while_waiting;  // Called about once a second. It may throw to end the wait.
  bool accepts_gzip = false;            // The body then arrives as it was sent, still packed.
  bool keeps_cookies = false;
  std::string cookies;     // "a=1; b=2", for every request.
  bool uses_proxy = true;  // The one that http_proxy or https_proxy names.
};

// Requests, one at a time, on connections that stay open between them. It follows no redirects.
class HttpClient {
 public:
  explicit HttpClient(HttpOptions options);

  // Throws TransientError if no whole reply came and another try may go better. No message shows
  // the URL, which may hold a token. Given `take_body`, the body goes there in pieces. Otherwise it
  // is kept in the reply, up to 1 GB.
  HttpReply Send(const HttpRequest& request,
                 const std::function<void(std::string_view)>& take_body = nullptr);

 private:
  HttpOptions options_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

// Percent-encodes all but letters, digits, "-._~" and, if asked, "/".
std::string UrlEncoded(std::string_view text, bool keeps_slashes = false);

}  // namespace forage
