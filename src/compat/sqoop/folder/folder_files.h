#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "types/stream.h"
#include "warehouse/warehouse.h"

// What can be told of a folder that is named by its path alone.
namespace forage {

// For a path in an Iceberg table's folder, which is refused.
inline constexpr const char* kNameTheTableFix = "name the table with --hcatalog-table";

// The files with rows that a file's or folder's path, or a pattern, stands for.
std::vector<FileInfo> ListRowFiles(FileSystem& files, const Path& pattern);

// Throws if nothing matches, and says so if something would on the machine itself.
void CheckPathExists(FileSystem& files, const Path& pattern);

// The table whose folder is the path, or the nearest above it.
std::optional<Table> FindTableHolding(Warehouse& warehouse, const Path& path);

bool HasParquetMarks(FileSystem& files, const FileInfo& file);

// Otherwise it is taken for text. Refuses ORC and Avro by name.
bool IsParquetFile(FileSystem& files, const FileInfo& file);

Schema ParquetFileColumns(FileSystem& files, const Path& file);

// Refuses a file whose own columns are not these, by name and type, or whose text is not UTF-8.
std::unique_ptr<BatchReader> OpenParquetRows(FileSystem& files, const Path& file,
                                             const Schema& columns, const std::string& timezone);

}  // namespace forage
