#include "connectors/http/exchange.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/authorities.h"
#include "base/cancellation.h"
#include "base/text.h"

namespace forage::http {
namespace {

constexpr std::int64_t kReplyBytesMax = 16LL << 30;
// A server that sends less than this in the time allowed counts as silent.
constexpr std::int64_t kProgressBytes = 1024;

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList ListOfHeaders(const std::vector<std::string>& given, bool is_trusted) {
  std::vector<std::string> headers = given;
  std::erase_if(headers, [&](const std::string& header) {
    return !is_trusted && !IsHeader(header, "Accept") && !IsHeader(header, "Accept-Language") &&
           !IsHeader(header, "User-Agent");
  });
  HeaderList list(nullptr, curl_slist_free_all);
  for (const std::string& header : headers)
    list.reset(curl_slist_append(list.release(), header.c_str()));
  return list;
}

}  // namespace

template <typename Value>
void Exchange::Set(CURLoption option, Value value) {
  if (const CURLcode code = curl_easy_setopt(curl_.get(), option, value); code != CURLE_OK)
    Fail(code);
}

template <typename Action>
bool Exchange::Guarded(const Action& action) {
  try {
    action();
  } catch (...) {
    failure_ = std::current_exception();
  }
  return !failure_;
}

Exchange::Exchange(const WebRequest& request, const Endpoint& endpoint, ScratchFile& bodies)
    : request_(request),
      endpoint_(endpoint),
      bodies_(bodies),
      curl_(curl_easy_init(), curl_easy_cleanup) {
  Set(CURLOPT_ERRORBUFFER, detail_.data());
  Set(CURLOPT_PROTOCOLS_STR, "http,https");
  Set(CURLOPT_NOSIGNAL, 1L);
  Set(CURLOPT_USERAGENT, "forage/" FORAGE_VERSION);
  Set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(request.timeout.count()));
  // The reader unpacks, so that the scratch file stays small and a cut-off stream is noticed.
  Set(CURLOPT_ACCEPT_ENCODING, "gzip");
  Set(CURLOPT_HTTP_CONTENT_DECODING, 0L);
  Set(CURLOPT_BUFFERSIZE, 256L << 10);
  Set(CURLOPT_WRITEDATA, this);
  Set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, std::size_t /*one*/, std::size_t size, void* data) {
        auto& self = *static_cast<Exchange*>(data);
        return self.Guarded([&] { self.OnBody({bytes, size}); }) ? size : CURL_WRITEFUNC_ERROR;
      });
  Set(CURLOPT_NOPROGRESS, 0L);
  Set(CURLOPT_XFERINFODATA, this);
  Set(
      CURLOPT_XFERINFOFUNCTION, +[](void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
        auto& self = *static_cast<Exchange*>(data);
        return self.Guarded([&] { self.OnTick(); }) ? 0 : 1;
      });
  const std::string& authorities =
      request.authority_file.empty() ? AuthorityBundle() : request.authority_file;
  if (!authorities.empty()) Set(CURLOPT_CAINFO, authorities.c_str());
}

int Exchange::Perform(const Call& call) {
  const Url& own = endpoint_.call.url;
  const bool is_trusted = call.url.IsTrustedLike(own);
  const bool logs_in = is_trusted && !(own.user.empty() && own.password.empty());
  const HeaderList headers = ListOfHeaders(endpoint_.headers, is_trusted);
  Set(CURLOPT_URL, call.url.ToString().c_str());
  Set(CURLOPT_HTTPHEADER, headers.get());
  Set(CURLOPT_USERNAME, logs_in ? own.user.c_str() : nullptr);
  Set(CURLOPT_PASSWORD, logs_in ? own.password.c_str() : nullptr);
  if (call.body) {
    Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body->size()));
    Set(CURLOPT_POSTFIELDS, call.body->c_str());
  } else {
    Set(CURLOPT_HTTPGET, 1L);
  }
  body_bytes_ = 0;
  deadline_ = Clock::now() + request_.timeout;
  const CURLcode code = curl_easy_perform(curl_.get());
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (code != CURLE_OK) Fail(code);
  long status = 0;
  curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::string Exchange::Header(const char* name) const {
  std::vector<std::string> values;
  curl_header* header = nullptr;
  while (curl_easy_header(curl_.get(), name, values.size(), CURLH_HEADER, -1, &header) ==
         CURLHE_OK) {
    values.emplace_back(header->value);
  }
  return Join(values, ", ");
}

Headers Exchange::AllHeaders() const {
  Headers headers;
  curl_header* header = nullptr;
  while ((header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header)) != nullptr)
    headers.emplace(ToLower(header->name), "");
  for (auto& [name, value] : headers) value = Trim(Header(name.c_str()));
  return headers;
}

bool Exchange::IsUnframed() const {
  long version = 0;
  curl_easy_getinfo(curl_.get(), CURLINFO_HTTP_VERSION, &version);
  return version < CURL_HTTP_VERSION_2_0 && Header("Content-Length").empty() &&
         Header("Transfer-Encoding").empty();
}

void Exchange::OnBody(std::string_view bytes) {
  const std::int64_t before = std::exchange(body_bytes_, body_bytes_ + std::ssize(bytes));
  if (body_bytes_ > kReplyBytesMax) {
    throw Error({.cause = fmt::format("the reply is larger than {} GB", kReplyBytesMax >> 30),
                 .fix = "ask for it in pages, or download it and import the file"});
  }
  if (before == 0 || before / kProgressBytes != body_bytes_ / kProgressBytes) {
    deadline_ = Clock::now() + request_.timeout;
  }
  bodies_.Append(bytes);
}

void Exchange::OnTick() {
  ThrowIfCancelled();
  if (Clock::now() < deadline_) return;
  throw PassingError({.cause = fmt::format("timed out: the server sent next to nothing for {} s",
                                           request_.timeout.count()),
                      .fix = "try later, or raise --timeout"});
}

void Exchange::Fail(CURLcode code) const {
  const std::string detail =
      detail_[0] == '\0' ? curl_easy_strerror(code) : Printable(detail_.c_str());
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
      throw Error(
          {.cause = "the server's certificate is not trusted: " + detail,
           .fix = "if its authority is a private one, name its certificate with --ca-file"});
    case CURLE_PARTIAL_FILE:
      throw PassingError({.cause = "the reply was cut off: " + detail, .fix = "try later"});
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      throw PassingError(
          {.cause = "the connection failed: " + detail, .fix = "check the address, or try later"});
    default:
      throw Error(
          {.cause = "the request failed: " + detail, .fix = "check the address and the options"});
  }
}

}  // namespace forage::http
