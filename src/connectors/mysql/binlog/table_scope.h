#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/address.h"
#include "connectors/mysql/binlog/ddl/definition.h"

namespace forage::binlog {

// The tables that an address stands for, and how their server compares names.
struct TableScope {
  mysql::Address address;
  int lower_case_table_names = 0;

  // Equal for two spellings of one name.
  TableName Folded(TableName name) const;
  // The name of the table that this one is, or is a shard of. Empty if it is outside the scope.
  std::optional<std::string> TableOf(const TableName& name) const;
};

// A table that gh-ost or pt-online-schema-change may have made while altering another.
struct WorkingTable {
  std::vector<std::string> originals;  // The names that the other may have.
  bool is_shadow = false;              // It is to take the other's place.
  bool is_certain = false;             // Nobody else would choose its name.

  static std::optional<WorkingTable> Of(const std::string& name);
};

}  // namespace forage::binlog
