#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/change_log.h"
#include "connectors/mysql/binlog/ddl/alter.h"

namespace forage::binlog {

// A table whose changes reach a followed table through foreign keys, which the log does not show.
struct Cascade {
  TableName parent;
  bool on_delete = false;
  bool on_update = false;
  // The places of the columns whose update cascades, from `first_column` on. Empty if unknown.
  std::vector<std::size_t> columns;
  std::string first_column;
};

// The altered copy that gh-ost or pt-online-schema-change is filling, to put in a table's place.
struct Shadow {
  TableName name;
  AlteredTable table;
  bool has_triggers = false;  // Those of pt-online-schema-change.
};

// One of MySQL's tables.
struct Shard {
  TableName name;
  TableDefinition definition;
  std::vector<Cascade> cascades;
  std::optional<Shadow> shadow;
};

// What LoggedTable::stored holds.
struct StoredTable {
  std::string name;
  Schema columns;
  std::vector<std::string> key;
  std::string shard_column;  // The last of the columns, if it is not empty.
  std::vector<Shard> shards;

  static StoredTable Parse(const std::string& stored);
  LoggedTable Logged() const;
};

}  // namespace forage::binlog
