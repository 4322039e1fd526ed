#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "net/http_pool.h"

namespace forage::remote {

// Spells paths for the URLs of WebHDFS servers, some of which decode a path twice (HDFS-14423).
// They would take the partition "t=1%3A2" for "t=1:2", and "a+b" for "a b". Which NameNodes and
// DataNodes do so depends on the vendor's patches, so each is asked. Safe from any thread.
class PathEncoding {
 public:
  // `get` reads the path that it is given, which is already encoded, from `server`.
  std::string Encode(const std::string& server, const std::string& path,
                     const std::function<HttpReply(const std::string&)>& get);

 private:
  std::mutex mutex_;
  std::map<std::string, bool> decodes_twice_;
};

}  // namespace forage::remote
