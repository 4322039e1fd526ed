#pragma once

#include <vector>

#include "connectors/hbase/cells/row_packer.h"
#include "connectors/hbase/load/hbase_load.h"
#include "storage/sort/row_sorter.h"

namespace forage::hbase {

struct RegionFiles {
  const HBaseLoad& load;
  const RowSorter& sorter;
  const RowPacker& packer;
  std::vector<HFileOptions> options;  // For each of the mapping's families.
  std::vector<std::string> split_keys;
  Path folder;
};

// Writes FOLDER/FAMILY/FILE for each region and family that has a cell, durably, and counts them.
// A key that stands twice is an Error.
HBaseSummary WriteRegionFiles(FileSystem& files, const RegionFiles& job);

}  // namespace forage::hbase
