#include "connectors/http/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"
#include "connectors/http/reply_headers.h"

namespace forage::http {
namespace {

using namespace std::chrono_literals;

constexpr int kRedirectsMax = 10;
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

}  // namespace

Reply Client::Fetch(const Call& call, const std::string& name, bool may_be_invalid) {
  may_be_invalid_ = may_be_invalid;
  for (int attempt = 0;; ++attempt) {
    asked_wait_ = 0s;
    try {
      Reply reply = FetchOnce(call);
      reply.body.name = name;
      return reply;
    } catch (const PassingError& fault) {
      WaitToRetry(attempt, fault, name);
    } catch (const StatusError& error) {
      throw StatusError(error.At(name).text(), error.status());
    } catch (const Error& error) {
      ThrowIfCancelled();
      throw error.At(name);
    }
  }
}

void Client::WaitToRetry(int attempt, const PassingError& fault, const std::string& name) {
  ErrorText text = fault.At(name).text();
  if (asked_wait_ > kAskedWaitMax) {
    text.cause += fmt::format(", and asks for a wait of {} s", WithThousands(asked_wait_.count()));
    throw PassingError(text);
  }
  if (attempt == request_.retries) {
    if (attempt > 0) text.cause += fmt::format(" (tried {} times)", attempt + 1);
    throw PassingError(text);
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
    const int status = exchange_.Perform(call);
    const std::string location = exchange_.Header("Location");
    if (IsOneOf(status, {301, 302, 303, 307, 308}) && !location.empty()) {
      // Browsers make a GET of a POST after 301 and 302 too, which here would drop the user's
      // query.
      if (status == 303) call.body.reset();
      call = Follow(call, location);
      continue;
    }
    // Not 202 or 206, whose bodies are not the whole answer.
    if (!IsOneOf(status, {200, 201, 203, 204})) Refuse(status, BodyFrom(begin_byte));
    return {call.url,
            status != 204,
            ToLower(exchange_.Header("Content-Type")),
            exchange_.AllHeaders(),
            exchange_.IsUnframed(),
            BodyFrom(begin_byte)};
  }
  throw Error({.cause = fmt::format("the server redirected more than {} times", kRedirectsMax),
               .fix = "check the address, and whether it needs a token"});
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

RecordInput Client::BodyFrom(std::size_t begin_byte) const {
  const std::string coding = ToLower(exchange_.Header("Content-Encoding"));
  const bool is_gzip = coding == "gzip" || coding == "x-gzip";
  if (!coding.empty() && coding != "identity" && coding != "deflate" && !is_gzip) {
    throw Error({.cause = "the Content-Encoding " + Quoted(coding) + " is not supported",
                 .fix = "send no Accept-Encoding header"});
  }
  return {.open = [bytes = bodies_.From(begin_byte)] { return bytes; },
          .codec_suffix = is_gzip               ? ".gz"
                          : coding == "deflate" ? ".deflate"
                                                : "",
          .encoding = CharsetOf(exchange_.Header("Content-Type")),
          .secrets = endpoint_.secrets};
}

void Client::Refuse(int status, const RecordInput& body) {
  const std::string cause = fmt::format("the server answered {}{}", status, ExcerptOfBody(body));
  const auto asked = AskedWait(exchange_.Header("Retry-After"), exchange_.Header("Date"));
  if (IsOneOf(status, {408, 425, 429, 502, 503, 504}) || (status == 500 && !may_be_invalid_) ||
      (status == 403 && asked)) {
    asked_wait_ = asked.value_or(0s);
    throw PassingError({.cause = cause,
                        .fix = status == 429 ? "try later, or lower --request-rate" : "try later"});
  }
  throw StatusError(
      {.cause = cause,
       .fix = IsOneOf(status, {401, 403}) ? "check the token, which goes to no other host"
                                          : "check the address and its parameters"},
      status);
}

}  // namespace forage::http
