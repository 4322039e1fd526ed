#pragma once

#include <string>

#include "net/http_client.h"
#include "storage/remote/s3/store_properties.h"

namespace forage::remote {

// Where a bucket's requests go. The URL's options come first, then the site files, and then AWS's
// variables.
class Endpoint {
 public:
  Endpoint(const ServerUrl& url, const StoreProperties& properties);

  const Service& service() const { return *service_; }
  const std::string& bucket() const { return bucket_; }
  // The bucket may turn out to be in another region, so the calls below take one.
  const std::string& region() const { return region_; }
  bool uses_tls() const { return scheme_ == "https"; }
  bool lists_by_marker() const { return lists_by_marker_; }
  bool needs_equal_parts() const { return needs_equal_parts_; }

  // Up to the key.
  std::string BucketUrl(const std::string& region) const;
  // Whether a request may be sent again to the region that the server names.
  bool MayMoveTo(const std::string& region) const;
  // A request that has the proxy, and nothing else yet.
  const HttpRequest& blank_request() const { return blank_request_; }

  // Fixes for an error. Each names the setting that decided.
  std::string RegionFix(const std::string& region) const;
  std::string AddressingFix() const;
  // True if the server may be one that has no host name for each bucket.
  bool MayNeedPathStyle() const;

 private:
  void TakeAddress(const StoreProperty& address, bool defaults_to_tls);
  void ChooseAddressing(const ServerUrl& url, const StoreProperties& properties, bool is_from_site);
  bool CanBeVirtualHost() const;

  const Service* service_;
  std::string bucket_;
  std::string scheme_ = "https";
  std::string host_;  // Empty for AWS's own, which depends on the region.
  std::string port_and_path_;
  std::string region_;
  std::string endpoint_setting_;
  std::string region_setting_;      // Empty for the URL's option.
  std::string addressing_setting_;  // Likewise.
  bool is_virtual_host_ = true;
  bool uses_fips_ = false;
  bool follows_regions_ = true;
  bool lists_by_marker_ = false;
  bool needs_equal_parts_ = false;
  HttpRequest blank_request_;
};

// The region that a host such as s3.eu-west-1.amazonaws.com names, or empty.
std::string RegionInHost(const std::string& host);

}  // namespace forage::remote
