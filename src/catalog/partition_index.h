#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/partition_values.h"
#include "catalog/sqlite_file.h"
#include "catalog/table.h"

namespace forage {

// Nearly every partition has the usual spelling and lies in its default folder, so the primary key
// of `partitions` finds it by either. This index of catalog.db lists the exceptions. A trigger adds
// each partition that any program writes as unchecked, and those count as exceptions too.
class PartitionIndex {
 public:
  using Keys = std::set<PartitionValues>;

  static const char* const kSchema;

  explicit PartitionIndex(SqliteFile& file) : file_(file) {}

  // Call these in the transaction that changes the table or its partitions, after the changes.
  void Update(const Table& table);
  void Drop(const TableName& name);

  // As Catalog's methods. Each gives nothing if the index was not made for this definition of the
  // table, or cannot narrow the search.
  std::optional<Keys> Under(const Table& table, PartitionValues leading);
  std::optional<Keys> OddlySpelled(const Table& table);
  std::optional<Keys> Within(const Table& table, const std::vector<Path>& folders);

 private:
  bool IsMadeFor(const Table& table);
  std::optional<Keys> Exceptions(const Table& table, const char* kind);
  void AddStartingWith(const TableName& table, const PartitionValues& leading, Keys& keys);

  SqliteFile& file_;
};

}  // namespace forage
