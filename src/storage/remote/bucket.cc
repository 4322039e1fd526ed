#include "storage/remote/bucket.h"

#include <arrow/filesystem/s3fs.h>
#include <arrow/util/base64.h>
#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <pugixml.hpp>

#include <array>
#include <ctime>

#include "base/environment.h"
#include "base/text.h"

namespace forage::remote {
namespace {

// One request copies up to 5 GB.
constexpr std::int64_t kCopiedPartBytes = 2LL << 30;

std::string FirstGiven(std::initializer_list<std::string> values) {
  const auto* found =
      std::ranges::find_if(values, [](const std::string& value) { return !value.empty(); });
  return found == values.end() ? "" : *found;
}

pugi::xml_document ParseXml(const HttpReply& reply) {
  pugi::xml_document document;
  document.load_buffer(reply.body.data(), reply.body.size(),
                       pugi::parse_default | pugi::parse_ws_pcdata_single);
  return document;
}

std::int64_t IsoSeconds(const char* text) {
  std::tm time = {};
  return strptime(text, "%Y-%m-%dT%H:%M:%S", &time) != nullptr ? timegm(&time) : 0;
}

// The server refuses a body that does not match this header.
std::string ContentMd5Header(std::string_view body) {
  std::array<char, 16> digest = {};
  // FIPS mode offers no MD5 by default, and here it guards against accidents only.
  if (EVP_Q_digest(nullptr, "MD5", "-fips", body.data(), body.size(),
                   reinterpret_cast<unsigned char*>(digest.data()), nullptr) != 1) {
    throw Error({.cause = "OpenSSL cannot compute an MD5", .fix = "use an https:// endpoint"});
  }
  return "Content-MD5: " + arrow::util::base64_encode({digest.data(), digest.size()});
}

// The AWS SDK's chain: variables, ~/.aws, a web identity, the container's or the machine's role.
std::shared_ptr<const arrow::fs::S3Options> AwsCredentials() {
  static const bool kIsStarted =
      arrow::fs::EnsureS3Initialized().ok() &&
      std::atexit([] { std::ignore = arrow::fs::EnsureS3Finalized(); }) == 0;
  if (!kIsStarted) throw Error({.cause = "the AWS library does not start"});
  return std::make_shared<const arrow::fs::S3Options>(arrow::fs::S3Options::Defaults());
}

}  // namespace

Bucket::Bucket(const ServerUrl& url, const Settings& settings)
    : name_(url.hosts.front()),
      region_(FirstGiven({url.Option("region"), HadoopProperty(settings, "fs.s3a.endpoint.region"),
                          VariableOrEmpty("AWS_REGION"), VariableOrEmpty("AWS_DEFAULT_REGION"),
                          "us-east-1"})),
      patience_(Patience(settings)) {
  std::string endpoint = FirstGiven({url.Option("endpoint"), VariableOrEmpty("AWS_ENDPOINT_URL_S3"),
                                     VariableOrEmpty("AWS_ENDPOINT_URL"),
                                     HadoopProperty(settings, "fs.s3a.endpoint")});
  const std::string addressing = url.Option(
      "addressing", endpoint.empty() && name_.find('.') == std::string::npos ? "host" : "path");
  if (addressing != "host" && addressing != "path")
    throw Error({"the filesystem setting", "addressing is neither host nor path"});
  if (endpoint.empty())
    endpoint =
        fmt::format("s3.{}.amazonaws.com{}", region_, region_.starts_with("cn-") ? ".cn" : "");
  if (endpoint.find("://") == std::string::npos) endpoint = "https://" + endpoint;
  if (endpoint.ends_with('/')) endpoint.pop_back();
  base_url_ = addressing == "host" ? ReplaceAll(endpoint, "://", "://" + name_ + '.') + '/'
                                   : fmt::format("{}/{}/", endpoint, name_);

  if (Keys given{HadoopProperty(settings, "fs.s3a.access.key"),
                 HadoopProperty(settings, "fs.s3a.secret.key"),
                 HadoopProperty(settings, "fs.s3a.session.token")};
      !given.access.empty()) {
    keys_ = [given] { return given; };
  } else {
    keys_ = [chain = AwsCredentials()] {
      return Keys{chain->GetAccessKey(), chain->GetSecretKey(), chain->GetSessionToken()};
    };
  }
}

void Bucket::ThrowIfRefused(const HttpReply& reply, const std::string& key) const {
  const pugi::xml_document document = ParseXml(reply);
  // A copy or a completion that fails late still has the status 200.
  const pugi::xml_node error = document.child("Error");
  const std::string code = error.child_value("Code");
  if ((reply.status < 300 && !error) || (reply.status == 404 && code != "NoSuchBucket")) return;
  const std::string cause =
      error ? fmt::format("{}: {}", Printable(code), Printable(error.child_value("Message")))
            : fmt::format("the server answered with status {}", reply.status);
  if (reply.status < 300 || reply.status >= 500 || reply.status == 429 ||
      code == "RequestTimeout" || code == "BadDigest")
    throw PassingError({Place(key), cause, "try again later"});
  const auto region = reply.headers.find("x-amz-bucket-region");
  throw Error(
      {Place(key), cause,
       region != reply.headers.end() && region->second != region_
           ? fmt::format("add ?region={} to the filesystem setting", Printable(region->second))
       : reply.status == 403
           ? "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what those keys may do"
           : ""});
}

HttpReply Bucket::Send(const std::string& method, const std::string& key, const std::string& query,
                       std::vector<std::string> headers, std::string_view body) {
  headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
  // TLS notices damage on the way by itself, and much more cheaply.
  if (!body.empty() && !base_url_.starts_with("https://"))
    headers.push_back(ContentMd5Header(body));
  return Persist(has_answered_ ? patience_ : std::chrono::seconds(0), [&] {
    const Keys keys = keys_();
    HttpRequest request{
        .method = method,
        .url = base_url_ + UrlEncoded(key, true) + (query.empty() ? "" : '?' + query),
        .headers = headers,
        .body = body,
        .signing_scope = fmt::format("aws:amz:{}:s3", region_),
        .access_key = keys.access,
        .secret_key = keys.secret};
    if (!keys.token.empty()) request.headers.push_back("x-amz-security-token: " + keys.token);
    HttpReply reply = pool_.Send(request);
    has_answered_ = true;
    const bool is_an_objects_bytes = method == "GET" && query.empty() && reply.status < 300;
    if (!is_an_objects_bytes) ThrowIfRefused(reply, key);
    return reply;
  });
}

HttpReply Bucket::Require(const std::string& method, const std::string& key,
                          const std::string& query, std::vector<std::string> headers,
                          std::string_view body) {
  HttpReply reply = Send(method, key, query, std::move(headers), body);
  if (reply.status == 404) throw Error({Place(key), "this object, or its source, is not there"});
  return reply;
}

std::optional<Object> Bucket::Head(const std::string& key) {
  HttpReply reply = Send("HEAD", key);
  if (reply.status == 404) return std::nullopt;
  // Servers that have real folders answer for one under its bare name too.
  const bool is_folder = reply.headers["content-type"].ends_with("directory");
  return Object{is_folder && !key.ends_with('/') ? key + '/' : key,
                ParseInteger(reply.headers["content-length"]).value_or(0),
                curl_getdate(reply.headers["last-modified"].c_str(), nullptr)};
}

std::vector<Object> Bucket::List(const std::string& prefix, bool stops_at_slash, int limit) {
  std::vector<Object> objects;
  std::string token;
  do {
    const pugi::xml_document document = ParseXml(
        Require("GET", "",
                fmt::format("{}{}list-type=2&max-keys={}&prefix={}",
                            token.empty() ? "" : "continuation-token=" + UrlEncoded(token) + '&',
                            stops_at_slash ? "delimiter=%2F&" : "", limit > 0 ? limit : 1000,
                            UrlEncoded(prefix))));
    const pugi::xml_node page = document.child("ListBucketResult");
    if (!page) throw Error({base_url_, "the server does not answer as S3", "check the endpoint"});
    for (const pugi::xml_node found : page.children("Contents")) {
      objects.push_back({found.child_value("Key"), found.child("Size").text().as_llong(),
                         IsoSeconds(found.child_value("LastModified"))});
    }
    for (const pugi::xml_node found : page.children("CommonPrefixes"))
      objects.push_back({found.child_value("Prefix")});
    token =
        page.child("IsTruncated").text().as_bool() ? page.child_value("NextContinuationToken") : "";
  } while (!token.empty() && (limit == 0 || objects.empty()));
  return objects;
}

std::string Bucket::Get(const std::string& key, std::int64_t offset, std::size_t size) {
  std::string bytes =
      Require("GET", key, "", {fmt::format("Range: bytes={}-{}", offset, offset + size - 1)}).body;
  if (bytes.size() != size) throw Error({Place(key), "the object changed while it was being read"});
  return bytes;
}

void Bucket::Put(const std::string& key, std::string_view bytes) {
  Require("PUT", key, "", {}, bytes);
}

void Bucket::Delete(const std::string& key) { Send("DELETE", key); }

void Bucket::Copy(const Object& from, const std::string& to) {
  if (from.key.ends_with('/')) return Put(to, "");
  const std::string source =
      fmt::format("x-amz-copy-source: /{}/{}", name_, UrlEncoded(from.key, true));
  if (from.size_bytes <= 2 * kCopiedPartBytes) {
    Require("PUT", to, "", {source});
    return;
  }
  Parts parts = BeginParts(to);
  for (std::int64_t first = 0; first < from.size_bytes; first += kCopiedPartBytes) {
    const std::string range = fmt::format("x-amz-copy-source-range: bytes={}-{}", first,
                                          std::min(first + kCopiedPartBytes, from.size_bytes) - 1);
    const HttpReply reply = Require("PUT", to,
                                    fmt::format("partNumber={}&uploadId={}", parts.tags.size() + 1,
                                                UrlEncoded(parts.upload_id)),
                                    {source, range});
    parts.tags.emplace_back(ParseXml(reply).first_child().child_value("ETag"));
  }
  Complete(parts);
}

Bucket::Parts Bucket::BeginParts(const std::string& key) {
  return {key, ParseXml(Require("POST", key, "uploads=")).first_child().child_value("UploadId")};
}

void Bucket::PutPart(Parts& parts, std::string_view bytes) {
  const std::string query =
      fmt::format("partNumber={}&uploadId={}", parts.tags.size() + 1, UrlEncoded(parts.upload_id));
  parts.tags.push_back(Require("PUT", parts.key, query, {}, bytes).headers["etag"]);
}

void Bucket::Complete(const Parts& parts) {
  std::string list;
  for (std::size_t i = 0; i < parts.tags.size(); ++i)
    list += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", i + 1,
                        parts.tags[i]);
  Require("POST", parts.key, "uploadId=" + UrlEncoded(parts.upload_id), {},
          "<CompleteMultipartUpload>" + list + "</CompleteMultipartUpload>");
}

void Bucket::AbortUploads(const std::string& prefix) {
  for (bool has_more = true; has_more;) {
    const pugi::xml_document document =
        ParseXml(Send("GET", "", fmt::format("prefix={}&uploads=", UrlEncoded(prefix))));
    has_more = false;
    for (const pugi::xml_node upload : document.first_child().children("Upload")) {
      Send("DELETE", upload.child_value("Key"),
           "uploadId=" + UrlEncoded(upload.child_value("UploadId")));
      has_more = document.first_child().child("IsTruncated").text().as_bool();
    }
  }
}

}  // namespace forage::remote
