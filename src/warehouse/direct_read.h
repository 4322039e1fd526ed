#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "warehouse/table_scan.h"

namespace forage {

// A scan's rows as DuckDB reads them from local Parquet files that never change.
struct DirectRead {
  // It has the scan's columns. Its timestamps are narrow where hiveql::MayBeNarrow() holds.
  std::string select;
  std::vector<ScanFile> files;
  std::vector<std::string> stored_columns;  // The names, in the files, of all that it reads.
  // `select` has pinned names for them. This puts a file's own name back into a message.
  std::function<std::string(std::string message)> with_own_name;

  // If not empty, `select` calls a function of this name with a file's number and a row's position,
  // both BIGINT, and keeps the rows for which it is true.
  std::string filter_name;
  // Sets the marks of deleted rows to 0. The positions ascend. Calls come from any thread.
  std::function<void(std::size_t file, std::span<const std::int64_t> positions,
                     std::uint8_t* marks)>
      filter;
};

}  // namespace forage
