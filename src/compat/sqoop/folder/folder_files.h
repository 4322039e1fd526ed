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

// Parquet, Avro, ORC, a SequenceFile, an RCFile, or else text.
FileFormat MarkedFormat(FileSystem& files, const FileInfo& file);

// The same, but it refuses ORC and RCFile by name.
FileFormat FormatOfFile(FileSystem& files, const FileInfo& file);

// These two are for Parquet and Avro.
Schema FileColumns(FileSystem& files, const Path& file, FileFormat format);

// Refuses a file whose own columns are not these, by name and type, or whose text is not UTF-8.
std::unique_ptr<BatchReader> OpenFileRows(FileSystem& files, const Path& file, FileFormat format,
                                          const Schema& columns, const std::string& timezone);

}  // namespace forage
