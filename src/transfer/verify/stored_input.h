#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/interface/input.h"

// A table or a database of the warehouse as one side of a comparison. Unlike an export, it scans a
// plain table's files with no query.

namespace forage {

struct StoredSelection {
  TableName table;                   // With no table's name, it stands for the database.
  std::vector<std::string> columns;  // Empty for all.
  std::string where;                 // HiveQL. Empty for all rows.
  std::string where_flag;            // For messages.
};

std::unique_ptr<Input> NewStoredInput(StoredSelection selection);

// The table as the read sees it. Null if the read is not of such an input.
const Table* StoredTableOf(const Read& read);

}  // namespace forage
