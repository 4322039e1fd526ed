#pragma once

#include <CLI/CLI.hpp>

#include <string>

#include "transfer/hbase/hbase_export.h"

namespace forage {

inline constexpr const char* kToHBaseGroup = "TO HBASE";
inline constexpr const char* kAdoptGroup = "FROM HFILES TO HBASE";

struct HBaseArguments {
  std::string family;
  std::string mapping;
  bool is_binary = false;
  int regions = 0;
  std::string split_keys;
  std::string compression;
  std::string keep;
  bool skips_empty_rows = false;
  bool deletes_nulls = false;
  bool keeps_old_cells = false;
  std::string staging;
  std::string hfiles;
  std::string from_hfiles;
};

void AddHBaseOptions(CLI::App& command, HBaseArguments& arguments);

// `url` may be empty with --hfiles. It fills in nothing that says which rows to read.
HBaseExport HBaseExportFor(const std::string& url, const std::string& key,
                           const HBaseArguments& arguments);

}  // namespace forage
