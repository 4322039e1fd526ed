#include "storage/remote/hdfs/path_encoding.h"

#include "storage/remote/hdfs/replies.h"

namespace forage::remote {

std::string PathEncoding::Encode(const std::string& server, const std::string& path,
                                 const std::function<HttpReply(const std::string&)>& get) {
  std::string encoded = UrlEncoded(path, true);
  if (path.find_first_of("%+") == std::string::npos) return encoded;
  const std::lock_guard lock(mutex_);
  if (!decodes_twice_.contains(server)) {
    // The second decoding of this path gives "/.forage-A", and HDFS names the path that it misses.
    const HttpReply reply = get("/.forage-%2541");
    if (!IsMissing(reply)) CheckReply(reply, server);
    decodes_twice_[server] = reply.body.find("/.forage-A") != std::string::npos;
  }
  return decodes_twice_[server] ? UrlEncoded(encoded, true) : encoded;
}

}  // namespace forage::remote
