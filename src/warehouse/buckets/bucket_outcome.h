#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "warehouse/publish_plan.h"

namespace forage {

// What a write to a bucketed table leaves in the folder of a partition, or of a table with none.
struct BucketOutcome {
  // False if old files stay that are not in the table's buckets, or if the partition may go.
  bool is_in_buckets = true;
  // These need an empty file, because Hive 2 finds a bucket by its file's place in the listing.
  std::vector<int> missing_buckets;
  // The folder's old files, if they are all empty and the write leaves it no other.
  std::vector<FileInfo> needless_files;
  // The catalog had it in buckets until now.
  bool was_in_buckets = false;
};

// For each folder that gets new files or has old ones swapped.
std::map<std::vector<std::string>, BucketOutcome> FindBucketOutcomes(Warehouse& warehouse,
                                                                     const TableWrite& write,
                                                                     const StagedTable& staged);

}  // namespace forage
