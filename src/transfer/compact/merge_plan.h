#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/merge/file_merger.h"
#include "transfer/compact/compact.h"

namespace forage {

// Files that become one, in the order of their names.
using MergeGroup = std::vector<FileInfo>;

// What to merge in the folder of a partition, or of a table that has none.
struct FolderMerges {
  Partition partition;
  std::shared_ptr<const FileLayout> layout;
  std::vector<FileInfo> listing;      // Hidden names too.
  std::vector<FileInfo> small_files;  // None, if they are too few to merge.
  std::vector<MergeGroup> groups;
};

// Leaves the layout and the groups empty.
FolderMerges ListSmallFiles(FileSystem& files, Partition partition, const CompactRequest& request);
// Opens each small file, and fills in those two. Returns what it left alone, and why.
std::vector<std::string> GroupSmallFiles(Warehouse& warehouse, const Table& table,
                                         const CompactRequest& request, FolderMerges& plan);

}  // namespace forage
