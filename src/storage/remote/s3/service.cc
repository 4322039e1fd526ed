#include "storage/remote/s3/service.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace forage::remote {
namespace {

constexpr auto kServices = std::to_array<Service>({
    {.scheme = "s3a",
     .needs_virtual_host = false,
     .region = "endpoint.region",
     .providers = "aws.credentials.provider",
     .encryption = "encryption.algorithm|server-side-encryption-algorithm",
     .encryption_key = "encryption.key|server-side-encryption.key|server-side-encryption-key",
     .storage_class = "create.storage.class",
     .access_key_variable = "AWS_ACCESS_KEY_ID",
     .secret_key_variable = "AWS_SECRET_ACCESS_KEY",
     .token_variable = "AWS_SESSION_TOKEN"},
    {.scheme = "oss",
     .domains = ".aliyuncs.com",
     .copy_bytes_max = 1'000'000'000,
     .required_header = "x-oss-s3-compat: true",
     .uses_tls = "connection.secure.enabled",
     .access_key = "accessKeyId",
     .secret_key = "accessKeySecret",
     .token = "securityToken",
     .encryption = "server-side-encryption-algorithm",
     .access_key_variable = "OSS_ACCESS_KEY_ID",
     .secret_key_variable = "OSS_ACCESS_KEY_SECRET",
     .token_variable = "OSS_SESSION_TOKEN"},
    // These are the names of both Apache's hadoop-cos and Tencent's own, which has more.
    {.scheme = "cosn",
     .domains = ".myqcloud.com|.tencentcos.cn",
     .lists_by_marker = true,
     .endpoint = "bucket.endpoint_suffix|userinfo.endpoint_suffix",
     .region = "bucket.region|userinfo.region",
     .uses_tls = "useHttps",
     .proxy_host = "http.proxy.ip",
     .proxy_prefix = "http.proxy.",
     .access_key = "userinfo.secretId",
     .secret_key = "userinfo.secretKey",
     .token = "userinfo.sessionToken",
     .encryption = "server-side-encryption.algorithm",
     .encryption_key = "server-side-encryption.key",
     .storage_class = "storage.class",
     .access_key_variable = "COSN_SECRET_ID",
     .secret_key_variable = "COSN_SECRET_KEY"},
    {.scheme = "obs",
     .domains = ".myhuaweicloud.com|.myhuaweicloud.eu",
     .lists_by_marker = true,
     .providers = "credentials.provider|security.provider",
     .encryption = "server-side-encryption-type",
     .encryption_key = "server-side-encryption-key",
     .access_key_variable = "OBS_ACCESS_KEY_ID",
     .secret_key_variable = "OBS_SECRET_ACCESS_KEY",
     .token_variable = "OBS_SECURITY_TOKEN"},
});

}  // namespace

const Service* FindService(std::string_view scheme) {
  if (scheme == "s3" || scheme == "s3n") scheme = "s3a";
  const auto* found = std::ranges::find(kServices, scheme, &Service::scheme);
  return found == kServices.end() ? nullptr : found;
}

const Service& ServiceAtHost(std::string_view host) {
  for (const Service& service : kServices) {
    for (const std::string& domain : Split(service.domains, '|')) {
      if (!domain.empty() && host.ends_with(domain)) return service;
    }
  }
  return kServices.front();
}

}  // namespace forage::remote
