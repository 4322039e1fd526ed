#include "warehouse/table_files.h"

#include <algorithm>

namespace forage {

FolderContents InspectFolder(FileSystem& files, const Path& folder,
                             const std::optional<Statistics>& recorded) {
  FolderContents contents;
  const std::optional<FileInfo> location = files.Stat(folder);
  if (!location) return {.rows = 0};
  for (const FileInfo& file :
       location->is_folder ? files.ListDataFiles(folder) : std::vector{*location}) {
    ++contents.files;
    contents.bytes += file.size_bytes;
  }
  if (contents.bytes == 0) {
    contents.rows = 0;
  } else if (recorded && recorded->files == contents.files && recorded->bytes == contents.bytes) {
    contents.rows = recorded->rows;
  }
  return contents;
}

bool HoldsData(Warehouse& warehouse, const Table& table) {
  const auto holds_data = [&](const Path& folder) {
    return InspectFolder(warehouse.files(), folder, std::nullopt).bytes > 0;
  };
  if (table.partition_columns.empty()) return holds_data(table.location);
  return std::ranges::any_of(warehouse.catalog().ListPartitions(table.name), holds_data,
                             &Partition::location);
}

}  // namespace forage
