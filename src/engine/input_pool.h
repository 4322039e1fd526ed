#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "engine/partition_pruning.h"
#include "engine/query_input.h"

namespace forage::engine {

// Opens the inputs of one query. Scans that read the same files get one input, so those are listed,
// checked and decoded once, and DuckDB can see which parts of the query are alike.
class InputPool {
 public:
  // All must outlive this, and all but the catalog and the scans must outlive the inputs.
  InputPool(const Settings& settings, FileSystem& files, Catalog& catalog,
            const std::vector<hiveql::QueryScan>& scans);

  const PartitionList& AllPartitions(const Table& table);

  // An input with at least the scan's columns, and at least those rows of the partitions that pass
  // its row predicate. It lives as long as this.
  QueryInput& Open(const hiveql::QueryScan& scan, const PartitionList& partitions);

  // Those that have been given a use.
  std::vector<QueryInput> UsedInputs() &&;

 private:
  // `scan` has the columns of all the scans that are like it.
  QueryInput& OpenOnce(hiveql::QueryScan scan, const PartitionList& partitions);

  const Settings& settings_;
  FileSystem& files_;
  Catalog& catalog_;
  const std::vector<hiveql::QueryScan>& scans_;
  std::map<TableName, PartitionList> all_partitions_;
  // By the first such scan's relation, the row predicate and the partitions.
  std::map<std::tuple<std::string, std::string, PartitionList>, QueryInput> inputs_;
};

// Whether tests of the table's rows may leave out some of what the input reads. DuckDB skips the
// row groups of the Parquet files that it reads by itself.
bool SkipsByBounds(const QueryInput& input, const FileSystem& files);

}  // namespace forage::engine
