#pragma once

#include <cstdint>
#include <string_view>

namespace forage::remote {

// A cloud's object store: the rules of its S3 interface, and what its Hadoop connector calls each
// setting. A setting's names lack the prefix, and are joined by "|" with the newest first.
struct Service {
  std::string_view scheme;   // As Hadoop writes it in a location. Properties start "fs.SCHEME.".
  std::string_view domains;  // Those of its endpoints, joined by "|".
  bool needs_virtual_host = true;
  bool lists_by_marker = false;  // Some of its buckets lack ListObjectsV2.
  std::int64_t copy_bytes_max = 4LL << 30;
  std::string_view required_header;

  std::string_view endpoint = "endpoint";
  std::string_view region;
  std::string_view uses_tls = "connection.ssl.enabled";
  std::string_view proxy_host = "proxy.host";
  std::string_view proxy_prefix = "proxy.";
  std::string_view providers = "credentials.provider";
  std::string_view access_key = "access.key";
  std::string_view secret_key = "secret.key";
  std::string_view token = "session.token";
  std::string_view encryption;
  std::string_view encryption_key;
  std::string_view storage_class;

  // Variables of the environment.
  std::string_view access_key_variable;
  std::string_view secret_key_variable;
  std::string_view token_variable;

  bool IsAws() const { return scheme == "s3a"; }
};

inline constexpr std::string_view kOssHdfsDomain = ".oss-dls.aliyuncs.com";

// Null if the scheme is not an object store's. s3, s3a and s3n are one service.
const Service* FindService(std::string_view scheme);

// The service that answers at a host. It is AWS for any host that is no other cloud's.
const Service& ServiceAtHost(std::string_view host);

}  // namespace forage::remote
