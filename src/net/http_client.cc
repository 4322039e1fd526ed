#include "net/http_client.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "base/authorities.h"
#include "base/text.h"

namespace forage {
namespace {

constexpr std::size_t kKeptBodyBytesMax = 1 << 30;
// A transfer that moves less than this in the time allowed counts as silent.
constexpr curl_off_t kProgressBytes = 1024;

// One request on a libcurl handle, and the state of its callbacks.
class CurlTransfer {
 public:
  CurlTransfer(CURL* curl, const HttpOptions& options, const HttpRequest& request,
               std::function<void(std::string_view)> take_body)
      : curl_(curl), options_(options), request_(request), take_body_(std::move(take_body)) {
    SetConnection();
    SetMessage();
    SetLogin();
    SetCallbacks();
  }
  // The handle keeps its connections and cookies, and forgets its pointers into this object.
  ~CurlTransfer() { curl_easy_reset(curl_); }

  void Perform(HttpReply& reply) {
    const CURLcode code = curl_easy_perform(curl_);
    if (failure_) std::rethrow_exception(failure_);
    if (code != CURLE_OK) Fail(code);
    reply.status = static_cast<int>(Info(CURLINFO_RESPONSE_CODE));
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl_, CURLH_HEADER, -1, header)) != nullptr;) {
      reply.headers[ToLower(header->name)]
          .append(header->index == 0 ? "" : ", ")
          .append(Trim(header->value));
    }
    reply.is_unframed = Info(CURLINFO_HTTP_VERSION) < CURL_HTTP_VERSION_2_0 &&
                        reply.Header("Content-Length").empty() &&
                        reply.Header("Transfer-Encoding").empty();
  }

 private:
  using Clock = std::chrono::steady_clock;

  template <typename Value>
  void Set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(curl_, option, value); code != CURLE_OK) Fail(code);
  }

  long Info(CURLINFO fact) const {
    long value = 0;
    curl_easy_getinfo(curl_, fact, &value);
    return value;
  }

  void SetConnection() {
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(options_.connect_timeout.count()));
    Set(CURLOPT_BUFFERSIZE, 512L << 10);
    Set(CURLOPT_UPLOAD_BUFFERSIZE, 1L << 20);
    if (!options_.uses_proxy || !request_.proxy.empty()) {
      Set(CURLOPT_PROXY, request_.proxy.c_str());
      Set(CURLOPT_NOPROXY, "");
    }
    if (!request_.proxy_user.empty()) {
      Set(CURLOPT_PROXYUSERNAME, request_.proxy_user.c_str());
      Set(CURLOPT_PROXYPASSWORD, request_.proxy_password.c_str());
    }
    if (const std::string& pem = options_.trust.certificates; !pem.empty()) {
      curl_blob blob = {const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
      Set(CURLOPT_CAINFO_BLOB, &blob);
    } else if (!AuthorityBundle().empty()) {
      Set(CURLOPT_CAINFO, AuthorityBundle().c_str());
    }
  }

  void SetMessage() {
    Set(CURLOPT_URL, request_.url.c_str());
    Set(CURLOPT_USERAGENT, "forage/" FORAGE_VERSION);
    if (request_.read_body) {
      SetStreamedBody();
    } else if (request_.method == "PUT" || request_.method == "POST") {
      Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      Set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
    }
    Set(CURLOPT_NOBODY, request_.method == "HEAD" ? 1L : 0L);
    Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    for (const std::string& header : request_.headers)
      headers_.reset(curl_slist_append(headers_.release(), header.c_str()));
    // Waiting for "100 Continue" would cost a round trip.
    headers_.reset(curl_slist_append(headers_.release(), "Expect:"));
    Set(CURLOPT_HTTPHEADER, headers_.get());
    if (!options_.accepts_gzip) return;
    Set(CURLOPT_ACCEPT_ENCODING, "gzip");
    Set(CURLOPT_HTTP_CONTENT_DECODING, 0L);
  }

  void SetStreamedBody() {
    Set(CURLOPT_UPLOAD, 1L);
    Set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.body_bytes));
    Set(CURLOPT_READDATA, this);
    Set(CURLOPT_SEEKDATA, this);
    Set(
        CURLOPT_READFUNCTION, +[](char* into, std::size_t /*one*/, std::size_t room, void* data) {
          std::span<char> piece(into, room);
          return Guarded(data, &CurlTransfer::FillFromBody, &piece)
                     ? piece.size()
                     : std::size_t{CURL_READFUNC_ABORT};
        });
    // libcurl goes back when it must send the body again, as in Kerberos's second round.
    Set(
        CURLOPT_SEEKFUNCTION, +[](void* data, curl_off_t offset, int /*from_start*/) {
          static_cast<CurlTransfer*>(data)->body_offset_ = offset;
          return CURL_SEEKFUNC_OK;
        });
  }

  void SetLogin() {
    // Hadoop's cookie spares later requests the ticket.
    if (options_.keeps_cookies || request_.negotiates) Set(CURLOPT_COOKIEFILE, "");
    if (!options_.cookies.empty()) Set(CURLOPT_COOKIE, options_.cookies.c_str());
    if (request_.negotiates) {
      Set(CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE | CURLAUTH_ONLY);
      Set(CURLOPT_USERPWD, ":");
    } else if (!request_.access_key.empty()) {
      Set(CURLOPT_AWS_SIGV4, request_.signing_scope.c_str());
      Set(CURLOPT_USERNAME, request_.access_key.c_str());
      Set(CURLOPT_PASSWORD, request_.secret_key.c_str());
    } else if (!request_.user.empty() || !request_.password.empty()) {
      Set(CURLOPT_USERNAME, request_.user.c_str());
      Set(CURLOPT_PASSWORD, request_.password.c_str());
    }
  }

  void SetCallbacks() {
    Set(CURLOPT_ERRORBUFFER, detail_.data());
    Set(CURLOPT_NOPROGRESS, 0L);
    for (const CURLoption data : {CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA, CURLOPT_PREREQDATA})
      Set(data, this);
    Set(
        CURLOPT_WRITEFUNCTION, +[](char* bytes, std::size_t /*one*/, std::size_t size, void* data) {
          return Guarded(data, &CurlTransfer::OnBody, std::string_view(bytes, size))
                     ? size
                     : CURL_WRITEFUNC_ERROR;
        });
    Set(
        CURLOPT_XFERINFOFUNCTION,
        +[](void* data, curl_off_t, curl_off_t received, curl_off_t, curl_off_t sent) {
          return Guarded(data, &CurlTransfer::OnProgress, received + sent) ? 0 : 1;
        });
    Set(
        CURLOPT_PREREQFUNCTION, +[](void* data, char*, char*, int, int) {
          return Guarded(data, &CurlTransfer::BeforeSending) ? CURL_PREREQFUNC_OK
                                                             : CURL_PREREQFUNC_ABORT;
        });
  }

  // An exception must not pass through libcurl, so it waits for Perform. False if there is one.
  template <typename Callback, typename... Arguments>
  static bool Guarded(void* data, Callback callback, Arguments... arguments) {
    auto& self = *static_cast<CurlTransfer*>(data);
    try {
      (self.*callback)(arguments...);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return !self.failure_;
  }

  void BeforeSending() {
    if (std::exchange(was_sent_, true) && !request_.may_repeat)
      throw TransientError({.cause = "the connection was lost (the server closed it)"});
  }

  // Shortens the piece at the body's end.
  void FillFromBody(std::span<char>* piece) {
    *piece = piece->first(std::min<std::size_t>(piece->size(), request_.body_bytes - body_offset_));
    if (!piece->empty()) request_.read_body(body_offset_, *piece);
    body_offset_ += std::ssize(*piece);
  }

  void OnBody(std::string_view bytes) {
    take_body_(bytes);
    if (!std::exchange(has_body_begun_, true)) last_progress_ = Clock::now();
  }

  void OnProgress(curl_off_t moved_bytes) {
    if (options_.while_waiting) options_.while_waiting();
    if (std::exchange(moved_bytes_, moved_bytes) / kProgressBytes != moved_bytes / kProgressBytes)
      last_progress_ = Clock::now();
    if (Clock::now() - last_progress_ < options_.silence_timeout) return;
    throw TransientError(
        {.cause = fmt::format("timed out: the server sent next to nothing for {} s",
                              options_.silence_timeout.count()),
         .fix = options_.timeout_fix});
  }

  [[noreturn]] void Fail(CURLcode code) const {
    const std::string detail =
        detail_[0] == '\0' ? curl_easy_strerror(code) : Printable(detail_.c_str());
    switch (code) {
      case CURLE_PEER_FAILED_VERIFICATION:
      case CURLE_SSL_CACERT_BADFILE:
        throw Error({.cause = "the server's certificate is not trusted: " + detail,
                     .fix = options_.trust.fix});
      case CURLE_AUTH_ERROR:
        throw Error({.cause = "Kerberos did not sign in", .fix = "get a ticket with kinit"});
      case CURLE_PARTIAL_FILE:
        throw TransientError({.cause = "the reply was cut off: " + detail, .fix = "try later"});
      case CURLE_COULDNT_RESOLVE_PROXY:
      case CURLE_COULDNT_RESOLVE_HOST:
      case CURLE_COULDNT_CONNECT:
      case CURLE_SSL_CONNECT_ERROR:
      case CURLE_OPERATION_TIMEDOUT:
      case CURLE_GOT_NOTHING:
      case CURLE_SEND_ERROR:
      case CURLE_SEND_FAIL_REWIND:
      case CURLE_RECV_ERROR:
      case CURLE_HTTP2:
      case CURLE_HTTP2_STREAM:
        throw TransientError(
            {.cause = "the connection failed: " + detail, .fix = options_.connection_fix});
      default:
        throw Error({.cause = "the request failed: " + detail, .fix = options_.connection_fix});
    }
  }

  CURL* curl_;
  const HttpOptions& options_;
  const HttpRequest& request_;
  std::function<void(std::string_view)> take_body_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::string detail_ = std::string(CURL_ERROR_SIZE, '\0');
  std::exception_ptr failure_;
  bool was_sent_ = false;
  bool has_body_begun_ = false;
  std::int64_t body_offset_ = 0;
  curl_off_t moved_bytes_ = 0;
  Clock::time_point last_progress_ = Clock::now();
};

}  // namespace

std::string HttpReply::Header(std::string_view name) const {
  const auto found = headers.find(ToLower(name));
  return found == headers.end() ? "" : found->second;
}

HttpClient::HttpClient(HttpOptions options)
    : options_(std::move(options)), curl_(curl_easy_init(), curl_easy_cleanup) {}

HttpReply HttpClient::Send(const HttpRequest& request,
                           const std::function<void(std::string_view)>& take_body) {
  HttpReply reply;
  const auto keep_body = [&](std::string_view bytes) {
    if (reply.body.size() + bytes.size() > kKeptBodyBytesMax)
      throw Error({.cause = "the reply is larger than " + HumanBytes(kKeptBodyBytesMax)});
    reply.body += bytes;
  };
  CurlTransfer(curl_.get(), options_, request, take_body ? take_body : keep_body).Perform(reply);
  return reply;
}

std::string UrlEncoded(std::string_view text, bool keeps_slashes) {
  if (text.empty()) return "";
  const std::unique_ptr<char, decltype(&curl_free)> encoded(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  return keeps_slashes ? ReplaceAll(encoded.get(), "%2F", "/") : encoded.get();
}

}  // namespace forage
