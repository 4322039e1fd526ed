#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/change_log.h"
#include "connectors/mysql/binlog/cascade.h"
#include "connectors/mysql/binlog/ddl/alter.h"

namespace forage::binlog {

// The altered copy that gh-ost or pt-online-schema-change is filling, to put in a table's place.
struct Shadow {
  TableName name;
  AlteredTable table;
  bool has_triggers = false;     // Those of pt-online-schema-change.
  bool may_refuse_rows = false;  // It has a constraint that the table lacks.
  std::int64_t row_count = 0;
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
