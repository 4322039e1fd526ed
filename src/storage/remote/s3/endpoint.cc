#include "storage/remote/s3/endpoint.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <regex>

#include "base/environment.h"
#include "base/text.h"

namespace forage::remote {
namespace {

constexpr std::size_t kHostBytesMax = 255;
constexpr const char* kFileSystemSetting = "the filesystem setting";

StoreProperty FirstSet(std::initializer_list<StoreProperty> candidates) {
  const auto* found = std::ranges::find_if(
      candidates, [](const StoreProperty& candidate) { return !candidate.value.empty(); });
  return found == candidates.end() ? StoreProperty() : *found;
}

bool IsMadeOf(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           punctuation.find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

bool IsIpAddress(std::string_view host) {
  return host.starts_with('[') || host.find_first_not_of("0123456789.") == std::string_view::npos;
}

// The option's value, which must be one of the two, or empty.
std::string OptionAmong(const ServerUrl& url, const std::string& name, std::string_view first,
                        std::string_view second) {
  std::string value = url.Option(name);
  if (value.empty() || value == first || value == second) return value;
  throw Error({kFileSystemSetting, fmt::format("{} is neither {} nor {}", name, first, second)});
}

HttpRequest RequestThroughProxy(const StoreProperties& properties) {
  const auto find = [&](std::string_view name) {
    return properties.Find(fmt::format("{}{}", properties.service().proxy_prefix, name));
  };
  const StoreProperty host = properties.Find(properties.service().proxy_host);
  StoreProperty port = find("port");
  if (port.value == "-1") port.value.clear();
  if (!host && port) throw port.Refusal("there is no proxy's host", "set " + host.name + " too");
  if (!host) return {};
  const bool uses_tls = properties.IsTrue("proxy.ssl.enabled");
  const std::int64_t number = port ? ParseInteger(port.value).value_or(0) : uses_tls ? 443 : 80;
  if (number < 1 || number > 65535)
    throw port.Refusal(Quoted(port.value) + " is not a port", "give a number up to 65535");
  const StoreProperty user = find("username");
  const StoreProperty password = find("password");
  if (user.value.empty() != password.value.empty()) {
    throw user.Refusal("the proxy needs both a user and a password, or neither",
                       "set it together with " + password.name);
  }
  HttpRequest request;
  request.proxy = fmt::format("{}://{}:{}", uses_tls ? "https" : "http", host.value, number);
  request.proxy_user = user.value;
  request.proxy_password = password.value;
  return request;
}

}  // namespace

std::string RegionInHost(const std::string& host) {
  static const std::array kPatterns = {
      std::regex(R"((?:.*?[.-])??([a-z]{2}(?:-[a-z]+)+-\d+)\.(?:vpce\.)?amazonaws\.com(?:\.cn)?)"),
      std::regex(R"((?:s3\.)?oss-(?!accelerate)([a-z0-9-]+?)(?:-internal)?\.aliyuncs\.com)"),
      std::regex(R"(cos(?:-internal)?\.([a-z]+-[a-z0-9-]+)\.(?:myqcloud\.com|tencentcos\.cn))"),
      std::regex(R"(obs\.([a-z0-9-]+)\.myhuaweicloud\.(?:com|eu))")};
  std::smatch match;
  for (const std::regex& pattern : kPatterns) {
    if (std::regex_match(host, match, pattern)) return match[1];
  }
  return "";
}

Endpoint::Endpoint(const ServerUrl& url, const StoreProperties& properties)
    : service_(&properties.service()),
      bucket_(properties.bucket()),
      uses_fips_(properties.IsTrue("endpoint.fips")),
      follows_regions_(properties.IsTrue("cross.region.access.enabled", true)),
      blank_request_(RequestThroughProxy(properties)) {
  const Service& connector = properties.service();
  const auto variable = [&](const char* name) {
    return StoreProperty{name, connector.IsAws() ? VariableOrEmpty(name) : ""};
  };
  if (!IsMadeOf(bucket_, "-._:"))
    throw Error({kFileSystemSetting, Quoted(bucket_) + " is not the name of a bucket"});
  // Tencent's connector lets a location leave off the account's number, which ends every name.
  if (const StoreProperty account = properties.Find("userinfo.appid");
      account && !bucket_.ends_with('-' + account.value))
    bucket_ += '-' + account.value;

  const StoreProperty site_region = properties.Find(connector.region);
  const StoreProperty given_region =
      FirstSet({{kFileSystemSetting, url.Option("region")}, site_region});
  const StoreProperty site_address = properties.Find(connector.endpoint);
  StoreProperty address = FirstSet({{kFileSystemSetting, url.Option("endpoint")},
                                    {kFileSystemSetting, url.EndpointInHost()},
                                    site_address,
                                    variable("AWS_ENDPOINT_URL_S3"),
                                    variable("AWS_ENDPOINT_URL")});
  if (!address && connector.scheme == "cosn" && given_region)
    address = {given_region.name, fmt::format("cos.{}.myqcloud.com", given_region.value)};
  if (!address && !connector.IsAws()) {
    throw Error({kFileSystemSetting, fmt::format("{}:// needs an endpoint", connector.scheme),
                 fmt::format("add ?endpoint=HOST to it, or set {} in core-site.xml",
                             (connector.region.empty() ? site_address : site_region).name)});
  }
  // The site files' choice of plain HTTP is for their own endpoint only.
  const bool is_from_site =
      !address || address.name == site_address.name || address.name == site_region.name;
  if (address) TakeAddress(address, !is_from_site || properties.IsTrue(connector.uses_tls, true));
  if (connector.IsAws()) service_ = &ServiceAtHost(host_);

  const StoreProperty region = FirstSet({given_region,
                                         {address.name, RegionInHost(host_)},
                                         variable("AWS_REGION"),
                                         variable("AWS_DEFAULT_REGION"),
                                         {"", "us-east-1"}});
  if (!IsMadeOf(region.value, "-_"))
    throw region.Refusal(Quoted(region.value) + " is not a region", "write it like eu-west-1");
  region_ = region.value;
  if (site_region && region.name == site_region.name) region_setting_ = region.name;

  ChooseAddressing(url, properties, is_from_site);
  lists_by_marker_ = service_->lists_by_marker || properties.Find("list.version").value == "1";
  const std::string parts = OptionAmong(url, "parts", "equal", "any");
  needs_equal_parts_ =
      parts.empty() ? host_.ends_with(".r2.cloudflarestorage.com") : parts == "equal";
}

void Endpoint::TakeAddress(const StoreProperty& address, bool defaults_to_tls) {
  endpoint_setting_ = address.name;
  std::string_view rest = address.value;
  if (const std::size_t mark = rest.find("://"); mark != std::string_view::npos) {
    scheme_ = ToLower(rest.substr(0, mark));
    rest.remove_prefix(mark + 3);
  } else if (!defaults_to_tls) {
    scheme_ = "http";
  }
  while (rest.ends_with('/')) rest.remove_suffix(1);
  while (rest.starts_with('.')) rest.remove_prefix(1);  // COS calls its endpoint a suffix.
  const std::size_t host_size = std::min(rest.find_first_of(":/", rest.find(']') + 1), rest.size());
  host_ = ToLower(rest.substr(0, host_size));
  port_and_path_ = rest.substr(host_size);
  // The value is not shown, as it may hold keys.
  if ((scheme_ != "http" && !uses_tls()) || host_.empty() || host_.size() > kHostBytesMax ||
      !IsMadeOf(rest, "-._:/[]~%"))
    throw address.Refusal("the endpoint is not a server's address", "write https://HOST[:PORT]");
  if (host_.ends_with(kOssHdfsDomain)) {
    throw address.Refusal("OSS-HDFS has no S3 interface, and is not supported",
                          "use a plain OSS bucket");
  }
  // As in S3A, the central endpoint means the bucket's own region, and always with TLS.
  if (host_ == "s3.amazonaws.com" && port_and_path_.empty()) {
    host_.clear();
    scheme_ = "https";
  } else if (uses_fips_) {
    throw address.Refusal("an endpoint cannot be given with fs.s3a.endpoint.fips",
                          "give only the region");
  }
}

bool Endpoint::CanBeVirtualHost() const {
  // A wildcard in a certificate stands for one label only.
  const bool is_a_label = IsMadeOf(bucket_, uses_tls() ? "-" : "-.") && bucket_ == ToLower(bucket_);
  return is_a_label && (host_.empty() || !IsIpAddress(host_));
}

void Endpoint::ChooseAddressing(const ServerUrl& url, const StoreProperties& properties,
                                bool is_from_site) {
  if (const std::string asked = OptionAmong(url, "addressing", "host", "path"); !asked.empty()) {
    is_virtual_host_ = asked == "host";
    if (is_virtual_host_ && !host_.empty() && IsIpAddress(host_)) {
      throw Error({kFileSystemSetting, "a bucket's name cannot be put before an IP address",
                   "write addressing=path, or give the endpoint's host name"});
    }
  } else if (is_from_site && properties.service().IsAws()) {
    addressing_setting_ = properties.Find("path.style.access").name;
    is_virtual_host_ = !properties.IsTrue("path.style.access") && CanBeVirtualHost();
  } else {
    // An endpoint in the URL or a variable is most often a private server, which takes paths.
    is_virtual_host_ = (service_->needs_virtual_host || host_.empty()) && CanBeVirtualHost();
  }
}

std::string Endpoint::BucketUrl(const std::string& region) const {
  const std::string server = host_.empty()
                                 ? fmt::format("s3{}.{}.amazonaws.com{}", uses_fips_ ? "-fips" : "",
                                               region, region.starts_with("cn-") ? ".cn" : "")
                                 : host_ + port_and_path_;
  return is_virtual_host_ ? fmt::format("{}://{}.{}/", scheme_, bucket_, server)
                          : fmt::format("{}://{}/{}/", scheme_, server, bucket_);
}

bool Endpoint::MayMoveTo(const std::string& region) const {
  const std::string fixed = RegionInHost(host_);
  return follows_regions_ && !region.empty() && IsMadeOf(region, "-_") &&
         (fixed.empty() || fixed == region);
}

std::string Endpoint::RegionFix(const std::string& region) const {
  const std::string fixed = RegionInHost(host_);
  if (!fixed.empty() && fixed != region)
    return fmt::format("give the endpoint of the region {} in {}", region, endpoint_setting_);
  return region_setting_.empty() ? fmt::format("write ?region={} in {}", region, kFileSystemSetting)
                                 : fmt::format("set {} to {}", region_setting_, region);
}

std::string Endpoint::AddressingFix() const {
  if (!is_virtual_host_ && !CanBeVirtualHost())
    return "give the endpoint as a host name, and use a bucket whose name fits in one";
  return addressing_setting_.empty()
             ? fmt::format("write ?addressing={} in {}", is_virtual_host_ ? "path" : "host",
                           kFileSystemSetting)
             : fmt::format("set {} to {}", addressing_setting_, is_virtual_host_);
}

bool Endpoint::MayNeedPathStyle() const {
  return is_virtual_host_ && !host_.empty() && RegionInHost(host_).empty() &&
         !ServiceAtHost(host_).needs_virtual_host;
}

}  // namespace forage::remote
