#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "net/http_pool.h"
#include "storage/remote/file_server.h"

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

 private:
  struct Keys {
    std::string access;
    std::string secret;
    std::string token;
  };

  // A missing object is returned, and any other refusal thrown.
  HttpReply Send(const std::string& method, const std::string& key, const std::string& query = "",
                 std::vector<std::string> headers = {}, std::string_view body = {});
  // The same, but for an object that must be there.
  HttpReply Require(const std::string& method, const std::string& key,
                    const std::string& query = "", std::vector<std::string> headers = {},
                    std::string_view body = {});
  void ThrowIfRefused(const HttpReply& reply, const std::string& key) const;
  std::string Place(const std::string& key) const { return "s3://" + name_ + '/' + key; }

  std::string name_;
  std::string region_;
  std::string base_url_;  // Up to the key.
  std::function<Keys()> keys_;
  std::chrono::seconds patience_;
  HttpPool pool_;
  std::atomic<bool> has_answered_ = false;
};

}  // namespace forage::remote
