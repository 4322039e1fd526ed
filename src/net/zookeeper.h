#pragma once

#include <optional>
#include <string>
#include <vector>

#include "net/socket.h"

namespace forage::net {

// An anonymous session that only reads. Its reads give nothing where there is no such node.
class ZooKeeper {
 public:
  // `access_fix` is the advice for a node that only those who log in may read. `while_waiting` is
  // called as long as the server is silent, and may throw to end the wait.
  ZooKeeper(const Address& server, std::string access_fix, std::function<void()> while_waiting);
  ~ZooKeeper();

  std::optional<std::string> Read(const std::string& path);
  std::optional<std::vector<std::string>> Children(const std::string& path);

 private:
  // The reply without its header.
  std::optional<std::string> Ask(std::int32_t operation, const std::string& path);

  Socket socket_;
  std::string access_fix_;
  std::int32_t request_count_ = 0;
};

}  // namespace forage::net
