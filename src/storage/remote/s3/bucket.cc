#include "storage/remote/s3/bucket.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <pugixml.hpp>

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "storage/remote/file_server.h"

namespace forage::remote {
namespace {

constexpr std::int64_t kComparedBytes = 256;
constexpr std::size_t kPartsMax = 10'000;
// A follower writes without end. To forget a key costs only a request when it is copied.
constexpr std::size_t kOwnKeysMax = 50'000;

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

Headers Joined(Headers first, const Headers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The part of a query that asks for the page after this one. A server that knows only the first
// version of the listing answers in that version, whatever it was asked for.
std::string NextPageQuery(const pugi::xml_node& page) {
  if (const std::string token = page.child_value("NextContinuationToken"); !token.empty())
    return fmt::format("continuation-token={}&list-type=2&", UrlEncoded(token));
  std::string marker = page.child_value("NextMarker");
  if (marker.empty()) {
    for (const pugi::xml_node entry : page.children("Contents"))
      marker = std::max<std::string>(marker, entry.child_value("Key"));
    for (const pugi::xml_node entry : page.children("CommonPrefixes"))
      marker = std::max<std::string>(marker, entry.child_value("Prefix"));
  }
  return marker.empty() ? "" : fmt::format("marker={}&", UrlEncoded(marker));
}

}  // namespace

Bucket::Bucket(const ServerUrl& url, const Settings& settings)
    : client_(url, StoreProperties(url, settings), Patience(settings)) {}

HttpReply Bucket::Read(const std::string& method, const std::string& key, const Headers& headers) {
  // S3 refuses SSE-C's key for an object that was stored without one.
  if (const Headers customer_key = policy().CustomerKey(); !customer_key.empty()) {
    HttpReply reply = client_.Send(
        {method, key, "", Joined(headers, customer_key), "", /*returns_bad_request=*/true});
    if (reply.status != 400) return reply;
  }
  return client_.Send({method, key, "", headers});
}

std::optional<Object> Bucket::Head(const std::string& key) {
  HttpReply reply = Read("HEAD", key);
  if (reply.status == 404) return std::nullopt;
  // Servers that have real folders answer for one under its bare name too.
  const bool is_folder = reply.headers["content-type"].ends_with("directory");
  return Object{is_folder && !key.ends_with('/') ? key + '/' : key,
                ParseInteger(reply.headers["content-length"]).value_or(0),
                curl_getdate(reply.headers["last-modified"].c_str(), nullptr)};
}

std::vector<Object> Bucket::List(const std::string& prefix, bool stops_at_slash, int limit) {
  const std::string query =
      fmt::format("{}max-keys={}&prefix={}", stops_at_slash ? "delimiter=%2F&" : "",
                  limit > 0 ? limit : 1000, UrlEncoded(prefix));
  std::vector<Object> objects;
  for (std::string position = client_.endpoint().lists_by_marker() ? "" : "list-type=2&";;) {
    const pugi::xml_document document = ParseXml(client_.Require({"GET", "", position + query}));
    const pugi::xml_node page = document.child("ListBucketResult");
    if (!page)
      throw Error({Place(prefix), "the server does not list the bucket", client_.AddressFix()});
    for (const pugi::xml_node found : page.children("Contents")) {
      objects.push_back({found.child_value("Key"), found.child("Size").text().as_llong(),
                         IsoSeconds(found.child_value("LastModified"))});
    }
    for (const pugi::xml_node found : page.children("CommonPrefixes"))
      objects.push_back({found.child_value("Prefix")});
    if (!page.child("IsTruncated").text().as_bool() || (limit > 0 && !objects.empty()))
      return objects;
    std::string next = NextPageQuery(page);
    if (next.empty() || next == position) {
      throw Error({Place(prefix), "the server cut the listing short, and does not go on with it",
                   "set fs.s3a.list.version to 1, if the server is an old one"});
    }
    position = std::move(next);
  }
}

std::string Bucket::Get(const std::string& key, std::int64_t offset, std::size_t size) {
  HttpReply reply =
      Read("GET", key, {fmt::format("Range: bytes={}-{}", offset, offset + size - 1)});
  if (reply.status == 404) throw Error({Place(key), "this object is not there"});
  if (reply.body.size() != size)
    throw Error({Place(key), "the object changed while it was being read"});
  return std::move(reply.body);
}

// Some servers silently ignore the headers that ask for encryption.
void Bucket::CheckIsEncrypted(const std::string& key, const HttpReply& reply) {
  if (!policy().encryption() || is_encryption_confirmed_) return;
  if (!policy().IsConfirmedBy(reply) && !policy().IsConfirmedBy(Read("HEAD", key))) {
    throw Error({Place(key),
                 fmt::format("the server did not encrypt it with {}, as {} asks",
                             policy().encryption().value, policy().encryption().name),
                 "turn that encryption on in the server, or ask for a kind that it has"});
  }
  is_encryption_confirmed_ = true;
}

// Some servers garble an encrypted object when they copy it, and still report success.
void Bucket::CheckCopyIsIntact(const Object& from, const std::string& to) {
  const std::int64_t size = std::min(from.size_bytes, kComparedBytes);
  const std::int64_t offset = from.size_bytes - size;
  if (Get(from.key, offset, size) == Get(to, offset, size)) return;
  Delete(to);
  throw Error({Place(from.key), "the server's encrypted copy of it has other bytes",
               fmt::format("upgrade the server, or change {}", policy().encryption().name)});
}

void Bucket::SetIsOwn(const std::string& key, bool is_own) {
  const std::lock_guard lock(own_keys_mutex_);
  if (!is_own) {
    own_keys_.erase(key);
    return;
  }
  if (own_keys_.size() == kOwnKeysMax) own_keys_.clear();
  own_keys_.insert(key);
}

bool Bucket::IsOwn(const std::string& key) {
  const std::lock_guard lock(own_keys_mutex_);
  return own_keys_.contains(key);
}

void Bucket::Put(const std::string& key, std::string_view bytes) {
  const Headers headers = key.ends_with('/') ? policy().ForFolderMarker() : policy().ForNewObject();
  const HttpReply reply = client_.Require({"PUT", key, "", headers, bytes});
  if (!bytes.empty()) CheckIsEncrypted(key, reply);
  SetIsOwn(key, true);
}

void Bucket::Delete(const std::string& key) {
  SetIsOwn(key, false);
  client_.Send({"DELETE", key});
}

void Bucket::Copy(const Object& from, const std::string& to) {
  if (from.key.ends_with('/')) return Put(to, "");
  const bool is_own = IsOwn(from.key);
  const HttpReply head = is_own ? HttpReply() : Read("HEAD", from.key);
  const Headers target = is_own ? policy().ForNewObject() : policy().ForCopyOf(head);
  Headers source = is_own || HasCustomerKey(head) ? policy().CustomerKeyOfCopySource() : Headers();
  source.push_back(fmt::format("x-amz-copy-source: /{}/{}", client_.endpoint().bucket(),
                               UrlEncoded(from.key, true)));
  const std::int64_t bytes_max = client_.endpoint().service().copy_bytes_max;
  HttpReply reply;
  if (from.size_bytes <= bytes_max) {
    reply = client_.Require({"PUT", to, "", Joined(target, source)});
  } else {
    Parts parts = BeginParts(to, target);
    const std::int64_t part_bytes = bytes_max / 2;
    for (std::int64_t first = 0; first < from.size_bytes; first += part_bytes) {
      const std::string range = fmt::format("x-amz-copy-source-range: bytes={}-{}", first,
                                            std::min(first + part_bytes, from.size_bytes) - 1);
      const pugi::xml_document result = ParseXml(SendPart(parts, Joined(source, {range}), ""));
      parts.tags.emplace_back(result.first_child().child_value("ETag"));
    }
    reply = SendPartList(parts);
  }
  if (policy().encryption() && from.size_bytes > 0) {
    CheckIsEncrypted(to, reply);
    if (!is_own || !is_copying_confirmed_) CheckCopyIsIntact(from, to);
    if (is_own) is_copying_confirmed_ = true;
  }
  SetIsOwn(to, is_own);
}

Bucket::Parts Bucket::BeginParts(const std::string& key) {
  return BeginParts(key, policy().ForNewObject());
}

Bucket::Parts Bucket::BeginParts(const std::string& key, const Headers& headers) {
  const pugi::xml_document result = ParseXml(client_.Require({"POST", key, "uploads=", headers}));
  return {key, result.first_child().child_value("UploadId")};
}

HttpReply Bucket::SendPart(const Parts& parts, const Headers& headers, std::string_view bytes) {
  if (parts.tags.size() == kPartsMax) {
    throw Error({Place(parts.key), "the file needs more than the 10,000 parts that S3 allows",
                 "split it into smaller files"});
  }
  const std::string query =
      fmt::format("partNumber={}&uploadId={}", parts.tags.size() + 1, UrlEncoded(parts.upload_id));
  return client_.Require({"PUT", parts.key, query, Joined(headers, policy().CustomerKey()), bytes});
}

void Bucket::PutPart(Parts& parts, std::string_view bytes) {
  parts.tags.push_back(SendPart(parts, {}, bytes).headers["etag"]);
}

HttpReply Bucket::SendPartList(const Parts& parts) {
  std::string list = "<CompleteMultipartUpload>";
  for (std::size_t i = 0; i < parts.tags.size(); ++i)
    list += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", i + 1,
                        parts.tags[i]);
  list += "</CompleteMultipartUpload>";
  return client_.Require({"POST", parts.key, "uploadId=" + UrlEncoded(parts.upload_id), {}, list});
}

void Bucket::Complete(const Parts& parts) {
  CheckIsEncrypted(parts.key, SendPartList(parts));
  SetIsOwn(parts.key, true);
}

void Bucket::AbortUploads(const std::string& prefix) {
  for (bool has_more = true; has_more;) {
    const pugi::xml_document document =
        ParseXml(client_.Send({"GET", "", fmt::format("prefix={}&uploads=", UrlEncoded(prefix))}));
    has_more = false;
    for (const pugi::xml_node upload : document.first_child().children("Upload")) {
      client_.Send({"DELETE", upload.child_value("Key"),
                    "uploadId=" + UrlEncoded(upload.child_value("UploadId"))});
      has_more = document.first_child().child("IsTruncated").text().as_bool();
    }
  }
}

}  // namespace forage::remote
