#pragma once

#include <string>
#include <vector>

#include "net/http_client.h"
#include "storage/remote/s3/store_properties.h"

namespace forage::remote {

using Headers = std::vector<std::string>;

// The headers with which the site files want objects encrypted, shared, stored and billed.
class ObjectPolicy {
 public:
  explicit ObjectPolicy(const StoreProperties& properties);

  const Headers& ForEveryRequest() const { return every_request_; }
  // For a PUT, and the start of an upload in parts.
  Headers ForNewObject() const;
  Headers ForFolderMarker() const { return NewObjectHeaders(algorithm_, kms_key_, ""); }
  // For a copy, given the answer to a HEAD of its source. As in S3A, the copy keeps the
  // source's KMS key and storage class.
  Headers ForCopyOf(const HttpReply& source) const;
  // SSE-C's key, which every read and every part needs. Empty with other kinds of encryption.
  Headers CustomerKey() const { return CustomerKeyHeaders("x-amz-"); }
  Headers CustomerKeyOfCopySource() const { return CustomerKeyHeaders("x-amz-copy-source-"); }

  bool wants_checksums() const { return wants_checksums_; }

  // The property that asks for encryption, if any does.
  const StoreProperty& encryption() const { return encryption_; }
  // Whether the answer to a PUT or a HEAD says that the object is encrypted as was asked.
  bool IsConfirmedBy(const HttpReply& reply) const;

 private:
  void TakeEncryption(const StoreProperties& properties);
  void TakeCustomerKey(const StoreProperty& key);
  Headers CustomerKeyHeaders(std::string_view prefix) const;
  Headers NewObjectHeaders(const std::string& algorithm, const std::string& kms_key,
                           const std::string& storage_class) const;

  Headers every_request_;
  StoreProperty encryption_;
  std::string algorithm_;  // As S3's header spells it. Empty for SSE-C.
  std::string kms_key_;
  std::string kms_context_;
  std::string customer_key_;
  std::string customer_key_md5_;
  std::string acl_;
  std::string storage_class_;
  bool wants_checksums_ = false;
};

// Whether the answer to a HEAD is about an object that SSE-C encrypts.
bool HasCustomerKey(const HttpReply& reply);

std::string Base64Md5(std::string_view bytes);

}  // namespace forage::remote
