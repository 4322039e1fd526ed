#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "storage/remote/s3/bucket_client.h"

namespace forage::remote {

struct Object {
  std::string key;  // A folder's ends in "/".
  std::int64_t size_bytes = 0;
  std::int64_t modified_seconds = 0;
};

// The objects of one S3 bucket. Every call may be repeated. Safe from any thread.
class Bucket {
 public:
  Bucket(const ServerUrl& url, const Settings& settings);

  std::optional<Object> Head(const std::string& key);
  // With `stops_at_slash`, deeper objects show as their folders. A `limit` gives only the first
  // page.
  std::vector<Object> List(const std::string& prefix, bool stops_at_slash, int limit = 0);
  std::string Get(const std::string& key, std::int64_t offset, std::size_t size);
  void Put(const std::string& key, std::string_view bytes);
  void Copy(const Object& from, const std::string& to);
  void Delete(const std::string& key);

  // An object in parts, which shows only once it is complete.
  struct Parts {
    std::string key;
    std::string upload_id;
    std::vector<std::string> tags;
  };
  Parts BeginParts(const std::string& key);
  void PutPart(Parts& parts, std::string_view bytes);
  void Complete(const Parts& parts);
  // Parts that were never completed are stored, and billed, until this is done.
  void AbortUploads(const std::string& prefix);
  // Then all parts but the last must have one size, and the last must be no larger.
  bool needs_equal_parts() const { return client_.endpoint().needs_equal_parts(); }

  std::string Place(const std::string& key) const { return client_.Place(key); }

 private:
  const ObjectPolicy& policy() const { return client_.policy(); }
  HttpReply Read(const std::string& method, const std::string& key, const Headers& headers = {});
  Parts BeginParts(const std::string& key, const Headers& headers);
  HttpReply SendPart(const Parts& parts, const Headers& headers, std::string_view bytes);
  HttpReply SendPartList(const Parts& parts);
  void CheckIsEncrypted(const std::string& key, const HttpReply& reply);
  void CheckCopyIsIntact(const Object& from, const std::string& to);
  void SetIsOwn(const std::string& key, bool is_own);
  bool IsOwn(const std::string& key);

  BucketClient client_;
  std::atomic<bool> is_encryption_confirmed_ = false;
  std::atomic<bool> is_copying_confirmed_ = false;
  std::mutex own_keys_mutex_;
  // The objects that this process wrote. Their copies need no HEAD to learn how they are encrypted.
  std::set<std::string> own_keys_;
};

}  // namespace forage::remote
