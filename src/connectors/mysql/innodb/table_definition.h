#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/innodb/index_tree.h"
#include "connectors/mysql/innodb/stored_column.h"

namespace forage::innodb {

// The rows of one file: a partition's, or all of the table's.
struct PartDefinition {
  std::string name;  // Empty for a table with no partitions.
  IndexPlace index;
  std::size_t appended_fields = 0;  // As in IndexShape.
};

struct TableDefinition {
  std::string database;
  std::string name;
  std::string comment;
  std::vector<StoredColumn> columns;  // Those that SHOW COLUMNS lists.
  IndexShape shape;                   // Of the index that holds the rows.
  std::vector<PartDefinition> parts;
};

// The JSON documents in the file's serialized dictionary information (SDI) that describe a table.
// Of a partitioned table's files, only the first has one.
std::vector<std::string> ReadTableDocuments(const Tablespace& space);

TableDefinition ParseTableDefinition(const std::string& document);

}  // namespace forage::innodb
