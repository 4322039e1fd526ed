#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/partition_pruning.h"
#include "engine/query_input.h"

namespace forage::engine {

// Opens the inputs of one query. Scans that read the same files get one input, so those are listed,
// checked and decoded once, and DuckDB can see which parts of the query are alike.
class InputPool {
 public:
  // The catalog must outlive this, and the settings and the file system must outlive the inputs.
  InputPool(const Settings& settings, FileSystem& files, Catalog& catalog,
            const std::vector<hiveql::QueryScan>& scans);

  const PartitionList& AllPartitions(const Table& table);

  // An input with at least the scan's columns, and at least those rows of the partitions that pass
  // its row predicate. It lives as long as this.
  QueryInput& Open(const hiveql::QueryScan& scan, const PartitionList& partitions);

  // Those that have been given a use.
  std::vector<QueryInput> UsedInputs() &&;

 private:
  // Scans that may share inputs.
  struct Group {
    std::size_t scan_count = 0;
    std::set<std::size_t> columns;
    // By their row predicates and their partitions.
    std::map<std::pair<std::string, PartitionList>, QueryInput*> inputs;
  };

  QueryInput& OpenOnce(Group& group, hiveql::QueryScan scan, const PartitionList& partitions);

  const Settings& settings_;
  FileSystem& files_;
  Catalog& catalog_;
  std::map<TableName, PartitionList> all_partitions_;
  std::map<std::string, Group> groups_;
  std::deque<QueryInput> inputs_;
};

// Whether tests of the table's rows may leave out some of what the input reads. DuckDB skips the
// row groups of the Parquet files that it reads by itself.
bool SkipsByBounds(const QueryInput& input);

}  // namespace forage::engine
