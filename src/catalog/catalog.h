#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "catalog/table.h"

namespace forage {

// A Put creates or replaces. The caller checks beforehand, under its locks, that the change is
// valid.
struct PutDatabase {
  Database database;
};
struct DropDatabase {
  std::string name;
};
struct PutTable {
  Table table;
};
struct DropTable {  // With its partitions.
  TableName name;
};
struct PutPartition {
  TableName table;
  Partition partition;
};
struct DropPartition {
  TableName table;
  std::vector<std::string> values;
};

using CatalogChange =
    std::variant<PutDatabase, DropDatabase, PutTable, DropTable, PutPartition, DropPartition>;

// Databases, tables and partitions. Lists come sorted. Use it from one thread at a time.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Where this catalog's commits keep their journal and locks. It never changes, and no other
  // catalog has the same.
  virtual Path ControlFolder() = 0;

  virtual std::vector<std::string> ListDatabases() = 0;
  virtual std::optional<Database> FindDatabase(std::string_view name) = 0;
  virtual std::vector<std::string> ListTables(std::string_view database) = 0;
  virtual std::optional<Table> FindTable(const TableName& name) = 0;
  // Much cheaper than ListPartitions().
  virtual std::vector<std::vector<std::string>> ListPartitionValues(const TableName& table) = 0;
  virtual std::vector<Partition> ListPartitions(const TableName& table) = 0;
  virtual std::optional<Partition> FindPartition(const TableName& table,
                                                 const std::vector<std::string>& values) = 0;

  // Makes all the changes durably, in order, or none. Only a Transaction calls it.
  virtual void Apply(const std::vector<CatalogChange>& changes) = 0;

  // These throw an Error with a near name when there is no such thing.
  Database GetDatabase(std::string_view name);
  Table GetTable(const TableName& name);
};

}  // namespace forage
