#pragma once

#include <memory>
#include <string>

#include "connectors/hbase/load/hbase_load.h"
#include "connectors/interface/output.h"

namespace forage::hbase {

struct OutputRequest {
  HBaseLoad load;  // Without its mapping and its folders, which follow from these.
  // A column, which is then no cell, or a HiveQL expression. If empty, `mapping` says which column.
  std::string key;
  std::string rank;     // Likewise, for DuplicateRule::kGreatest and kLeast.
  std::string mapping;  // Empty to put each column in `family`, under its own name.
  std::string family = "f";
  bool is_binary = false;

  // Each is empty, a path on this machine, or a URL on forage's file system.
  std::string files_folder;
  std::string staging_folder;
  std::string finished_folder;  // Hands this over, and takes no rows.
};

std::unique_ptr<Output> NewOutput(OutputRequest request);

}  // namespace forage::hbase
