#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "net/http_pool.h"
#include "storage/remote/s3/credentials.h"
#include "storage/remote/s3/endpoint.h"
#include "storage/remote/s3/object_policy.h"

namespace forage::remote {

struct ObjectRequest {
  std::string method;
  std::string key;  // Empty for the bucket itself.
  std::string query;
  Headers headers;
  std::string_view body;
  bool returns_bad_request = false;  // The status 400 is returned, and not thrown.
};

// Signs a bucket's requests, sends them until they are answered, and turns a refusal into an error
// that names its cause. Safe from any thread.
class BucketClient {
 public:
  BucketClient(const ServerUrl& url, const StoreProperties& properties,
               std::chrono::seconds patience);

  const Endpoint& endpoint() const { return endpoint_; }
  const ObjectPolicy& policy() const { return policy_; }

  // The answer for a missing object is returned, and any other refusal thrown.
  HttpReply Send(const ObjectRequest& request);
  // The same, but for an object that must be there.
  HttpReply Require(const ObjectRequest& request);

  std::string Place(const std::string& key) const { return location_ + key; }
  // For an answer that shows no trace of the bucket.
  std::string AddressFix() const;

 private:
  struct Refusal;

  std::string CurrentRegion();
  HttpReply Attempt(const ObjectRequest& request);
  HttpReply Exchange(const ObjectRequest& request, const std::string& region,
                     const Credentials& credentials);
  std::string FixFor(const Refusal& refusal, const std::string& region,
                     const Credentials& credentials) const;

  std::string location_;
  Endpoint endpoint_;
  ObjectPolicy policy_;
  CredentialSource credentials_;
  std::string missing_keys_fix_;
  std::chrono::seconds patience_;
  HttpPool pool_;
  std::atomic<bool> has_answered_ = false;
  std::mutex region_mutex_;
  std::string region_;
};

}  // namespace forage::remote
