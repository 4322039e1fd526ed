#include "storage/remote/s3/object_policy.h"

#include <arrow/util/base64.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"

namespace forage::remote {
namespace {

constexpr std::size_t kCustomerKeyBytes = 32;
constexpr const char* kManagedKeys = "AES256";

constexpr auto kCannedAcls = std::to_array<std::string_view>(
    {"private", "public-read", "public-read-write", "authenticated-read", "aws-exec-read",
     "bucket-owner-read", "bucket-owner-full-control", "log-delivery-write"});

// Hadoop writes BucketOwnerFullControl for S3's bucket-owner-full-control.
std::string CannedAcl(const StoreProperty& property) {
  const auto letters = [](std::string_view name) { return ReplaceAll(ToLower(name), "-", ""); };
  if (!property || letters(property.value) == "default") return "";
  const auto* found = std::ranges::find(kCannedAcls, letters(property.value), letters);
  if (found != kCannedAcls.end()) return std::string(*found);
  throw property.Refusal(Quoted(property.value) + " is not a canned ACL",
                         "write it like Private or BucketOwnerFullControl");
}

std::string StorageClass(const StoreProperty& property) {
  std::string name = ToUpper(property.value);
  if (name != "GLACIER" && !name.ends_with("ARCHIVE")) return name;
  throw property.Refusal(
      fmt::format("objects of the class {} cannot be read or copied, as a commit must", name),
      "use another class, and let a lifecycle rule archive old objects");
}

// Other clouds answer with their own prefix in place of "x-amz-".
std::string ReplyHeader(const HttpReply& reply, std::string_view name) {
  for (const char* cloud : {"amz", "oss", "cos", "obs"}) {
    const auto found = reply.headers.find(fmt::format("x-{}-{}", cloud, name));
    if (found != reply.headers.end()) return found->second;
  }
  return "";
}

}  // namespace

bool HasCustomerKey(const HttpReply& reply) {
  return !ReplyHeader(reply, "server-side-encryption-customer-algorithm").empty();
}

std::string Base64Md5(std::string_view bytes) {
  std::array<char, 16> digest = {};
  // FIPS mode offers no MD5 by default, and here it guards against accidents only.
  if (EVP_Q_digest(nullptr, "MD5", "-fips", bytes.data(), bytes.size(),
                   reinterpret_cast<unsigned char*>(digest.data()), nullptr) != 1) {
    throw Error({.cause = "OpenSSL cannot compute an MD5", .fix = "use an https:// endpoint"});
  }
  return arrow::util::base64_encode({digest.data(), digest.size()});
}

ObjectPolicy::ObjectPolicy(const StoreProperties& properties)
    : encryption_(properties.Find(properties.service().encryption)),
      acl_(CannedAcl(properties.Find("acl.default"))),
      storage_class_(StorageClass(properties.Find(properties.service().storage_class))),
      wants_checksums_(properties.Find("create.checksum.algorithm")) {
  if (properties.IsTrue("requester.pays.enabled"))
    every_request_.emplace_back("x-amz-request-payer: requester");
  if (encryption_) TakeEncryption(properties);
}

void ObjectPolicy::TakeEncryption(const StoreProperties& properties) {
  const std::map<std::string, std::string> algorithms = {{"AES256", kManagedKeys},
                                                         {"SSE-COS", kManagedKeys},
                                                         {"SSE-KMS", "aws:kms"},
                                                         {"KMS", "aws:kms"},
                                                         {"DSSE-KMS", "aws:kms:dsse"}};
  const std::string name = ToUpper(encryption_.value);
  const StoreProperty key = properties.Find(properties.service().encryption_key);
  if (name == "SSE-C") return TakeCustomerKey(key);
  if (!algorithms.contains(name)) {
    throw encryption_.Refusal(
        fmt::format("{}encryption with {} is not supported",
                    name.starts_with("CSE-") ? "client-side " : "", Quoted(encryption_.value)),
        "use AES256, SSE-KMS, DSSE-KMS or SSE-C, which the server applies");
  }
  algorithm_ = algorithms.at(name);
  if (algorithm_ == kManagedKeys) {
    if (key) throw key.Refusal(name + " takes no key", "remove the key, or use SSE-KMS or SSE-C");
    return;
  }
  // Without it the server would silently use its default key.
  if (const StoreProperty store = properties.KeyStore(); store && !key && !key.name.empty()) {
    throw key.Refusal(
        "the KMS key may be in the key store of " + store.name + ", which forage cannot read",
        "put the key's ID in this property; AWS's default key is alias/aws/s3");
  }
  kms_key_ = key.value;
  if (const auto context = NamedValues(properties.Find("encryption.context")); !context.empty()) {
    kms_context_ = arrow::util::base64_encode(
        nlohmann::json(context).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
}

void ObjectPolicy::TakeCustomerKey(const StoreProperty& key) {
  // OpenSSL counts the padding as one more byte.
  std::array<unsigned char, kCustomerKeyBytes + 1> bytes = {};
  if (key.value.size() != bytes.size() / 3 * 4 || !key.value.ends_with('=') ||
      key.value.ends_with("==") ||
      EVP_DecodeBlock(bytes.data(), reinterpret_cast<const unsigned char*>(key.value.data()),
                      static_cast<int>(key.value.size())) < 0) {
    throw(key.name.empty() ? encryption_ : key)
        .Refusal("SSE-C needs a key of 32 bytes in Base64", "give it in the site file itself");
  }
  customer_key_ = key.value;
  customer_key_md5_ = Base64Md5({reinterpret_cast<const char*>(bytes.data()), kCustomerKeyBytes});
}

Headers ObjectPolicy::CustomerKeyHeaders(std::string_view prefix) const {
  if (customer_key_.empty()) return {};
  const std::string start = fmt::format("{}server-side-encryption-customer-", prefix);
  return {start + "algorithm: AES256", start + "key: " + customer_key_,
          start + "key-md5: " + customer_key_md5_};
}

Headers ObjectPolicy::NewObjectHeaders(const std::string& algorithm, const std::string& kms_key,
                                       const std::string& storage_class) const {
  Headers headers = CustomerKey();
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) headers.push_back(fmt::format("{}: {}", name, value));
  };
  add("x-amz-server-side-encryption", algorithm);
  add("x-amz-server-side-encryption-aws-kms-key-id", kms_key);
  add("x-amz-server-side-encryption-context", kms_context_);
  add("x-amz-acl", acl_);
  add("x-amz-storage-class", storage_class);
  return headers;
}

Headers ObjectPolicy::ForNewObject() const {
  return NewObjectHeaders(algorithm_, kms_key_, storage_class_);
}

Headers ObjectPolicy::ForCopyOf(const HttpReply& source) const {
  const std::string storage_class = source.Header("x-amz-storage-class");
  const std::string kms_key = source.Header("x-amz-server-side-encryption-aws-kms-key-id");
  if (kms_key.empty() || !customer_key_.empty())
    return NewObjectHeaders(algorithm_, kms_key_, storage_class);
  const bool is_dual = algorithm_.ends_with("dsse") ||
                       ReplyHeader(source, "server-side-encryption").ends_with("dsse");
  return NewObjectHeaders(is_dual ? "aws:kms:dsse" : "aws:kms", kms_key, storage_class);
}

bool ObjectPolicy::IsConfirmedBy(const HttpReply& reply) const {
  if (!customer_key_.empty()) return HasCustomerKey(reply);
  // The other clouds say "KMS" or "cos/kms" for "aws:kms".
  const std::string applied = ToLower(ReplyHeader(reply, "server-side-encryption"));
  if (algorithm_ == kManagedKeys) return !applied.empty();
  return applied.find(algorithm_.substr(algorithm_.rfind(':') + 1)) != std::string::npos;
}

}  // namespace forage::remote
