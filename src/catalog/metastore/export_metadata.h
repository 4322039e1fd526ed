#pragma once

#include <string>
#include <vector>

#include "catalog/table.h"
#include "storage/file_system.h"

// The file _metadata of Hive's EXPORT TABLE, which holds the Metastore's objects in Thrift's JSON.
namespace forage {

inline constexpr std::string_view kExportMetadataName = "_metadata";

struct ExportedTable {
  Table table;
  std::vector<Partition> partitions;
};

// Where an export keeps a partition's files, or with no values those of the whole table.
Path ExportedFolder(const Path& export_folder, const Table& table,
                    const std::vector<std::string>& values);

std::string ExportMetadataText(FileSystem& files, const ExportedTable& exported);

// The file may come from anyone, so the locations in it are never used: each is given as its
// ExportedFolder(). It throws for a damaged file, and for a table that forage would read wrongly.
ExportedTable ReadExportMetadata(FileSystem& files, const Path& export_folder);

}  // namespace forage
