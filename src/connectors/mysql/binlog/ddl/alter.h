#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/binlog/ddl/statement.h"

namespace forage::binlog {

struct AlteredTable {
  TableDefinition definition;
  std::vector<std::string> old_names;  // For each column. Empty for a new one.
};

// The table after an ALTER that leaves every row's values and key as they were, with NULL in new
// columns. For any other it throws an Error whose cause says what changed.
AlteredTable Alter(const TableDefinition& table, const Alteration& alteration);

// Whether a plain import gives the same values from a column after this change of its type.
bool KeepsValues(const ColumnDefinition& before, const ColumnDefinition& after);
// Whether the two have the same columns, types and key.
bool HoldsSameValues(const TableDefinition& left, const TableDefinition& right);

}  // namespace forage::binlog
