#pragma once

#include <string>
#include <vector>

#include "warehouse/table_sink.h"

namespace forage {

struct Rebucketing {
  CommitSummary written;
  // If not empty, why the rows could not be written anew without loss. Nothing was then planned.
  std::string obstacle;
};

// Reads the files as the partition's, and plans to put their rows into its buckets, in the table's
// present format. With Replace::kListedPartitions the files are the partition's own, and go.
// The table's bookmark is left to the caller.
Rebucketing RewriteInBuckets(Warehouse& warehouse, Transaction& transaction, const Table& table,
                             const Partition& partition, const std::vector<FileInfo>& files,
                             Replace replace);

}  // namespace forage
