#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/settings.h"
#include "storage/path.h"

namespace forage::remote {

// SCHEME://[USER@]HOST[,HOST...][/PATH][?NAME=VALUE&...]
struct ServerUrl {
  std::string scheme;
  std::string user;
  std::vector<std::string> hosts;  // With their ports.
  std::string path;                // Empty, or with a slash before it and none after.
  std::map<std::string, std::string> options;

  // The `filesystem` setting. It refuses an option that the scheme does not have.
  static ServerUrl OfFileSystem(const Settings& settings);

  // True for every object store, as all are reached through S3's interface.
  bool IsS3() const;
  // An OSS location may name the endpoint after the bucket: oss://lake.oss-cn-beijing.aliyuncs.com.
  std::string Bucket() const;
  std::string EndpointInHost() const;
  std::string Option(const std::string& name, const std::string& otherwise = "") const;
};

// The path that a URI such as hdfs://name/x or s3a://bucket/x has on that file system, if it is on
// it.
std::optional<Path> PathOn(const ServerUrl& file_system, std::string_view uri);

}  // namespace forage::remote
