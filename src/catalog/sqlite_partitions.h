#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/partition_values.h"
#include "catalog/sqlite_file.h"
#include "catalog/table.h"

namespace forage {

// The partitions in catalog.db, and the lists of columns that they share. Lists come sorted.
class SqlitePartitions {
 public:
  explicit SqlitePartitions(SqliteFile& file) : file_(file) {}

  std::vector<PartitionValues> ListValues(const TableName& table);
  std::vector<Partition> List(const TableName& table);
  std::vector<Partition> Find(const TableName& table, const std::set<PartitionValues>& values);
  // It reads no more partitions than it must, and holds no lock during a test.
  bool Any(const TableName& table, const std::function<bool(const Partition&)>& test);
  std::int64_t Count(const TableName& table);

  // Call it before each transaction that puts partitions, as the last may have been rolled back.
  void BeginWrite() { last_stored_.reset(); }
  void Put(const TableName& table, const Partition& partition);
  void Drop(const TableName& table, const PartitionValues& values);

 private:
  std::string StoreSchema(const SharedSchema& columns);
  std::vector<Partition> Select(const char* sql, SqliteFile::Parameters parameters);

  SqliteFile& file_;
  std::map<std::string, SharedSchema> schemas_;                      // By their ids.
  std::optional<std::pair<SharedSchema, std::string>> last_stored_;  // With its id.
};

}  // namespace forage
