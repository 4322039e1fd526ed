#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/input.h"
#include "connectors/mysql/address.h"

namespace forage::innodb {

// A table's rows, straight from InnoDB's files.
struct PhysicalRequest {
  // A running server's table, which is locked while its files are read.
  std::optional<mysql::Address> server;
  // With a server, its data folder, or empty to ask it. With none, a copy's .ibd file.
  std::string location;
  std::vector<std::string> columns;  // Empty for all.
  std::string time_zone;             // Empty for the server's.
  bool assumes_consistent = false;   // A copy needs no .cfg.
  bool announces_lock = false;

  std::string ToString() const { return server ? server->ToString() : location; }
};

// Checks the request. Only Start() takes the lock.
std::unique_ptr<Read> OpenSource(const PhysicalRequest& request);

}  // namespace forage::innodb
