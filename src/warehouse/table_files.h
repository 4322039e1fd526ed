#pragma once

#include <optional>

#include "warehouse/warehouse.h"

// What can be told of a table from its folders, without reading a row.
namespace forage {

struct FolderContents {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::optional<std::int64_t> rows;  // Unknown once files were added or changed by other means.
};

FolderContents InspectFolder(FileSystem& files, const Path& folder,
                             const std::optional<Statistics>& recorded);

// Whether any data file of the table, or of its partitions, is not empty.
bool HoldsData(Warehouse& warehouse, const Table& table);

}  // namespace forage
