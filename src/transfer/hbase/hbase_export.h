#pragma once

#include <string>

#include "hiveql/syntax/tree.h"
#include "transfer/hbase/hbase_load.h"

namespace forage {

// What `forage export` asks of HBase.
struct HBaseExport {
  HBaseLoad load;  // Without its mapping, its transform and its folders, which follow from these.

  // A column, which is then no cell, or a HiveQL expression. If empty, `mapping` says which column.
  std::string key;
  std::string rank;  // Likewise, for DuplicateRule::kGreatest and kLeast.
  // Not 0 if the query is a list of that many of a table's columns. `key` and `rank` may then use
  // its others too.
  std::size_t column_count = 0;
  std::string mapping;  // Empty to put each column in `family`, under its own name.
  std::string family = "f";
  bool is_binary = false;

  // Each is empty, a path on this machine, or a URL on forage's file system.
  std::string files_folder;
  std::string staging_folder;
  std::string finished_folder;  // Hands this over, and runs no query.
  std::string once;             // With a key that is on record, the export throws AlreadyCommitted.
};

// The query's tables lie in `database` unless it says otherwise.
HBaseSummary ExportToHBase(Warehouse& warehouse, const hiveql::Query& query,
                           const std::string& database, const HBaseExport& job);

}  // namespace forage
