#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/innodb/physical_source.h"

// What a running server says of a table whose files are to be read. None of it takes a lock.
namespace forage::innodb {

struct ServerTable {
  // As the server spells them.
  std::string database;
  std::string name;
  std::string comment;
  Schema columns;  // Those that the request asks for.
  bool has_timestamps = false;
  // The files that bear its name. Some may be another table's.
  std::vector<std::filesystem::path> files;
};

// Refuses what cannot be read from files, and a server whose files are out of reach.
ServerTable DescribeServerTable(mysql::Connection& connection, const PhysicalRequest& request);

[[noreturn]] void FailVirtualColumn(const std::string& place, const std::string& column);

}  // namespace forage::innodb
