#pragma once

#include <map>
#include <string>
#include <vector>

#include "warehouse/table_sink.h"

namespace forage {

// Complete and synced files in a staging folder, named by DataFileName().
struct StagedFiles {
  Path folder;
  Statistics statistics;
  // Of a bucketed table: the bucket of each file, and whether the files that they join are in
  // buckets too.
  std::vector<int> buckets;
  bool is_in_buckets = false;

  // The number in the name of the file at this index.
  std::size_t NumberOf(std::size_t index) const { return buckets.empty() ? index : buckets[index]; }
};

// By partition values. An unpartitioned table has one entry, with none.
using StagedTable = std::map<std::vector<std::string>, StagedFiles>;

// The highest number that starts a name such as 000003_0_copy_1, or 0. New files take no lower one,
// so none gets the name of a file that was merged away, which a reader may still have listed.
std::size_t HighestFileNumber(const std::vector<FileInfo>& listing);

// Whether none of the old files stay in the partition, if it gets new ones.
bool ReplacesPartition(const TableWrite& write, const std::vector<std::string>& values);

// Adds to the transaction the moves and catalog changes that put staged files into their table.
// `staged_root` holds the folders in the table's own layout.
void PlanPublication(Warehouse& warehouse, Transaction& transaction, const TableWrite& write,
                     const Path& staged_root, const StagedTable& staged);

}  // namespace forage
