#include "storage/remote/s3/bucket_client.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <ctime>

#include "base/text.h"

namespace forage::remote {
namespace {

// S3 refuses a signature whose time is further from its own.
constexpr std::int64_t kClockSkewMinutesMax = 15;

}  // namespace

// What an answer says of why the request failed.
struct BucketClient::Refusal {
  explicit Refusal(const HttpReply& reply) : status(reply.status) {
    pugi::xml_document document;
    document.load_buffer(reply.body.data(), reply.body.size());
    const pugi::xml_node error = document.child("Error");
    code = error.child_value("Code");
    cause = error ? fmt::format("{}: {}", Printable(code), Printable(error.child_value("Message")))
                  : fmt::format("the server answered with status {}", status);
    // A copy or a completion that fails late still has the status 200.
    is_failure = status == 404 ? code == "NoSuchBucket" : status >= 300 || !error.empty();
    region = reply.Header("x-amz-bucket-region");
    if (region.empty()) region = error.child_value("Region");
    if (const std::time_t time = curl_getdate(reply.Header("date").c_str(), nullptr); time > 0)
      minutes_ahead = (std::time(nullptr) - time) / 60;
  }

  bool Is(std::initializer_list<std::string_view> codes) const {
    return std::ranges::count(codes, code) > 0;
  }
  bool MayPass() const {
    return status < 300 || (status >= 500 && status != 501) || status == 429 ||
           Is({"RequestTimeout", "BadDigest"});
  }

  int status;
  bool is_failure = false;
  std::string code;
  std::string cause;
  std::string region;              // The bucket's, if the server names it.
  std::int64_t minutes_ahead = 0;  // This machine's clock, of the server's.
};

BucketClient::BucketClient(const ServerUrl& url, const StoreProperties& properties,
                           std::chrono::seconds patience)
    : location_(fmt::format("{}://{}/", properties.service().IsAws() ? "s3" : url.scheme,
                            url.hosts.front())),
      endpoint_(url, properties),
      policy_(properties),
      credentials_(FindCredentials(properties, endpoint_.blank_request())),
      missing_keys_fix_(MissingKeysFix(properties)),
      patience_(patience),
      region_(endpoint_.region()) {}

std::string BucketClient::CurrentRegion() {
  const std::lock_guard lock(region_mutex_);
  return region_;
}

HttpReply BucketClient::Exchange(const ObjectRequest& request, const std::string& region,
                                 const Credentials& credentials) {
  HttpRequest http = endpoint_.blank_request();
  http.method = request.method;
  http.url = endpoint_.BucketUrl(region) + UrlEncoded(request.key, true) +
             (request.query.empty() ? "" : '?' + request.query);
  http.body = request.body;
  http.headers = request.headers;
  std::ranges::copy(policy_.ForEveryRequest(), std::back_inserter(http.headers));
  if (const std::string_view header = endpoint_.service().required_header; !header.empty())
    http.headers.emplace_back(header);
  http.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
  // TLS notices damage on the way by itself, and much more cheaply.
  if (!request.body.empty() && (!endpoint_.uses_tls() || policy_.wants_checksums()))
    http.headers.push_back("Content-MD5: " + Base64Md5(request.body));
  credentials.Sign(http, region, "s3");
  try {
    HttpReply reply = pool_.Send(std::move(http));
    has_answered_ = true;
    return reply;
  } catch (const TransientError& error) {
    if (has_answered_ || !endpoint_.MayNeedPathStyle()) throw;
    throw TransientError({error.text().place, error.text().cause, AddressFix()});
  }
}

HttpReply BucketClient::Attempt(const ObjectRequest& request) {
  const Credentials credentials = credentials_();
  std::string region = CurrentRegion();
  for (bool has_moved = false;; has_moved = true) {
    HttpReply reply = Exchange(request, region, credentials);
    const bool is_an_objects_bytes =
        request.method == "GET" && !request.key.empty() && reply.status < 300;
    if (is_an_objects_bytes) return reply;
    Refusal refusal(reply);
    if (!refusal.is_failure) return reply;
    if (refusal.MayPass())
      throw TransientError({Place(request.key), refusal.cause, "try again later"});
    // The answer to a HEAD has no body, and only the body tells the cause.
    if (request.method == "HEAD" && (refusal.region.empty() || refusal.region == region)) {
      ObjectRequest get = request;
      get.method = "GET";
      get.headers.emplace_back("Range: bytes=0-0");
      const HttpReply told = Exchange(get, region, credentials);
      if (told.status == reply.status) refusal = Refusal(told);
    }
    if (!has_moved && refusal.region != region && endpoint_.MayMoveTo(refusal.region)) {
      const std::lock_guard lock(region_mutex_);
      region = region_ = refusal.region;
      continue;
    }
    if (reply.status == 400 && request.returns_bad_request) return reply;
    throw Error({Place(request.key), refusal.cause, FixFor(refusal, region, credentials)});
  }
}

HttpReply BucketClient::Send(const ObjectRequest& request) {
  return Persist(has_answered_ ? patience_ : std::chrono::seconds(0),
                 [&] { return Attempt(request); });
}

HttpReply BucketClient::Require(const ObjectRequest& request) {
  HttpReply reply = Send(request);
  if (reply.status != 404) return reply;
  if (request.key.empty()) throw Error({Place(""), "the bucket is not there", AddressFix()});
  throw Error({Place(request.key), "this object, or its source, is not there"});
}

std::string BucketClient::AddressFix() const {
  std::string fix = "check the bucket's name and the endpoint";
  if (endpoint_.MayNeedPathStyle())
    fix += "; if the server has no host name for each bucket, " + endpoint_.AddressingFix();
  return fix;
}

std::string BucketClient::FixFor(const Refusal& refusal, const std::string& region,
                                 const Credentials& credentials) const {
  if (refusal.Is(
          {"SecondLevelDomainForbidden", "PathStyleDomainForbidden", "VirtualHostDomainRequired"}))
    return "the bucket must be part of the host name: " + endpoint_.AddressingFix();
  if (!refusal.region.empty() && refusal.region != region)
    return endpoint_.RegionFix(Printable(refusal.region));
  if (std::abs(refusal.minutes_ahead) >= kClockSkewMinutesMax && refusal.status != 404) {
    return fmt::format("set this machine's clock, which is {} {} the server's",
                       Counted(std::abs(refusal.minutes_ahead), "minute"),
                       refusal.minutes_ahead > 0 ? "ahead of" : "behind");
  }
  if (refusal.Is({"RequestTimeTooSkewed"})) return "set this machine's clock";
  if (refusal.Is({"PermanentRedirect", "AuthorizationHeaderMalformed"}))
    return "give the endpoint and the region that the bucket is in";
  if (refusal.Is({"NoSuchBucket"})) return AddressFix();
  if (refusal.Is({"InvalidPart"}) && !endpoint_.needs_equal_parts())
    return "if the server wants parts of one size, write ?parts=equal in the filesystem setting";
  if (refusal.Is({"AccessControlListNotSupported"})) return "remove the acl.default property";
  if (refusal.Is({"InvalidObjectState"})) return "restore the object from its archive first";
  if (refusal.code.starts_with("KMS")) return "check the KMS key, and who may use it";
  if (refusal.Is({"ExpiredToken", "InvalidToken", "SecurityTokenExpired", "InvalidSecurityToken"}))
    return fmt::format("renew the keys and the session token from {}", credentials.origin);
  if (refusal.status != 401 && refusal.status != 403) return "";
  if (credentials.access_key.empty()) return "the request had no keys: " + missing_keys_fix_;
  if (refusal.Is({"InvalidAccessKeyId", "SignatureDoesNotMatch"}))
    return fmt::format("check the key from {}, its secret and any token", credentials.origin);
  return fmt::format(
      "check what the keys from {} may do, and what the bucket's policy demands{}",
      credentials.origin,
      policy_.CustomerKey().empty() ? "" : ", and that the SSE-C key is the object's");
}

}  // namespace forage::remote
