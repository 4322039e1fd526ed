#include "connectors/http/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"

namespace forage::http {
namespace {

using namespace std::chrono_literals;

constexpr int kRedirectsMax = 10;
constexpr std::size_t kReplyBytesMax = 16ULL << 30;
constexpr std::chrono::seconds kAskedWaitMax = 15min;

bool IsOneOf(int status, std::initializer_list<int> statuses) {
  return std::ranges::find(statuses, status) != statuses.end();
}

std::string ExcerptOfBody(const RecordInput& body) {
  std::string start(4096, '\0');
  try {
    start.resize(StreamInput(body)->Read(start));
  } catch (const Error&) {
    return "";  // The status says more than a damaged error page would.
  }
  return Trim(start).empty() ? "" : ": " + Excerpt(start, body.secrets);
}

// Half a second and doubling, made uneven so that many clients do not return together.
std::chrono::milliseconds BackOff(int attempt) {
  const std::chrono::milliseconds wait =
      std::min<std::chrono::milliseconds>(500ms * (1 << std::min(attempt, 6)), 30s);
  return wait + wait * (std::random_device()() % 25) / 100;
}

HttpOptions HttpOptionsOf(const WebRequest& request) {
  HttpOptions options;
  if (!request.authority_file.empty())
    options.trust.certificates = net::ReadTrustStore(request.authority_file, Secret(""));
  options.trust.fix = "if its authority is a private one, name its certificate with --ca-file";
  options.connect_timeout = options.silence_timeout = request.timeout;
  options.timeout_fix = "try later, or raise --timeout";
  options.while_waiting = ThrowIfCancelled;
  // The reader unpacks, so that the scratch file stays small and a cut-off stream is noticed.
  options.accepts_gzip = true;
  return options;
}

}  // namespace

Client::Client(const WebRequest& request, const Endpoint& endpoint, ScratchFile& bodies)
    : request_(request), endpoint_(endpoint), bodies_(bodies), http_(HttpOptionsOf(request)) {}

Reply Client::Fetch(const Call& call, const std::string& name, bool may_be_invalid) {
  may_be_invalid_ = may_be_invalid;
  for (int attempt = 0;; ++attempt) {
    asked_wait_ = 0s;
    try {
      Reply reply = FetchOnce(call);
      reply.body.name = name;
      return reply;
    } catch (const TransientError& fault) {
      WaitToRetry(attempt, fault, name);
    } catch (const StatusError& error) {
      throw StatusError(error.At(name).text(), error.status());
    } catch (const Error& error) {
      ThrowIfCancelled();
      error.ThrowAt(name);
    }
  }
}

void Client::WaitToRetry(int attempt, const TransientError& fault, const std::string& name) {
  ErrorText text = fault.At(name).text();
  if (asked_wait_ > kAskedWaitMax) {
    text.cause += fmt::format(", and asks for a wait of {} s", WithThousands(asked_wait_.count()));
    throw TransientError(text);
  }
  if (attempt == request_.retries) {
    if (attempt > 0) text.cause += fmt::format(" (tried {} times)", attempt + 1);
    throw TransientError(text);
  }
  const auto wait = std::max<std::chrono::milliseconds>(asked_wait_, BackOff(attempt));
  if (wait >= 5s)
    PrintMessage(fmt::format("{}: {}; trying again in {} s", name, text.cause, wait / 1s));
  SleepUnlessCancelled(wait);
  ++retries_;
}

Reply Client::FetchOnce(Call call) {
  for (int redirects = 0; redirects <= kRedirectsMax; ++redirects) {
    const auto now = std::chrono::steady_clock::now();
    if (next_start_ > now) SleepUnlessCancelled(next_start_ - now);
    next_start_ = std::chrono::steady_clock::now() + request_.interval;

    const std::size_t begin_byte = bodies_.size_bytes();
    const HttpReply reply = Send(call);
    const int status = reply.status;
    const std::string location = reply.Header("Location");
    if (IsOneOf(status, {301, 302, 303, 307, 308}) && !location.empty()) {
      // Browsers make a GET of a POST after 301 and 302 too, which here would drop the user's
      // query.
      if (status == 303) call.body.reset();
      call = Follow(call, location);
      continue;
    }
    // Not 202 or 206, whose bodies are not the whole answer.
    if (!IsOneOf(status, {200, 201, 203, 204})) Refuse(reply, BodyFrom(reply, begin_byte));
    return {call.url,      status != 204,     ToLower(reply.Header("Content-Type")),
            reply.headers, reply.is_unframed, BodyFrom(reply, begin_byte)};
  }
  throw Error({.cause = fmt::format("the server redirected more than {} times", kRedirectsMax),
               .fix = "check the address, and whether it needs a token"});
}

HttpReply Client::Send(const Call& call) {
  HttpRequest request{.method = call.body ? "POST" : "GET",
                      .url = call.url.ToString(),
                      .headers = endpoint_.headers};
  if (call.body) request.body = *call.body;
  if (const Url& own = endpoint_.call.url; call.url.IsTrustedLike(own)) {
    request.user = own.user;
    request.password = own.password;
  } else {
    std::erase_if(request.headers, [](const std::string& header) {
      return !IsHeader(header, "Accept") && !IsHeader(header, "Accept-Language") &&
             !IsHeader(header, "User-Agent");
    });
  }
  std::size_t body_bytes = 0;
  return http_.Send(request, [&](std::string_view bytes) {
    body_bytes += bytes.size();
    if (body_bytes > kReplyBytesMax) {
      throw Error({.cause = fmt::format("the reply is larger than {} GB", kReplyBytesMax >> 30),
                   .fix = "ask for it in pages, or download it and import the file"});
    }
    bodies_.Append(bytes);
  });
}

Call Client::Follow(const Call& from, const std::string& target) const {
  const std::optional<Url> url = Url::Parse(target, &from.url);
  if (!url) {
    throw Error({.cause = "the server points to something that is not an http or https address",
                 .fix = "check the address and the paging options"});
  }
  if (from.url.scheme == "https" && url->scheme == "http") {
    throw Error(
        {.cause =
             fmt::format("the server points from https to {}, which has no TLS", url->Origin()),
         .fix = "import from that address if it is to be trusted, or page with --paging page"});
  }
  if (from.body && !url->IsTrustedLike(endpoint_.call.url)) {
    throw Error({.cause = fmt::format("the server would have the body sent to another host, {}",
                                      url->Origin()),
                 .fix = "import from that address if it is to be trusted"});
  }
  return {*url, from.body};
}

RecordInput Client::BodyFrom(const HttpReply& reply, std::size_t begin_byte) const {
  const std::string coding = ToLower(reply.Header("Content-Encoding"));
  const bool is_gzip = coding == "gzip" || coding == "x-gzip";
  if (!coding.empty() && coding != "identity" && coding != "deflate" && !is_gzip) {
    throw Error({.cause = "the Content-Encoding " + Quoted(coding) + " is not supported",
                 .fix = "send no Accept-Encoding header"});
  }
  return {.open = [bytes = bodies_.From(begin_byte)] { return bytes; },
          .codec_suffix = is_gzip               ? ".gz"
                          : coding == "deflate" ? ".deflate"
                                                : "",
          .encoding = CharsetOf(reply.Header("Content-Type")),
          .secrets = endpoint_.secrets};
}

void Client::Refuse(const HttpReply& reply, const RecordInput& body) {
  const int status = reply.status;
  const std::string cause = fmt::format("the server answered {}{}", status, ExcerptOfBody(body));
  const auto asked = AskedWait(reply.Header("Retry-After"), reply.Header("Date"));
  if (IsOneOf(status, {408, 425, 429, 502, 503, 504}) || (status == 500 && !may_be_invalid_) ||
      (status == 403 && asked)) {
    asked_wait_ = asked.value_or(0s);
    throw TransientError(
        {.cause = cause,
         .fix = status == 429 ? "try later, or lower --request-rate" : "try later"});
  }
  throw StatusError(
      {.cause = cause,
       .fix = IsOneOf(status, {401, 403}) ? "check the token, which goes to no other host"
                                          : "check the address and its parameters"},
      status);
}

}  // namespace forage::http
