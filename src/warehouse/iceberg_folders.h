#pragma once

#include <optional>
#include <string>

#include "storage/file_system.h"

// Only its metadata says which files hold an Iceberg table's rows. So whatever reads or changes
// rows by listing a folder must keep out of such a table's, in this catalog or in any other.
namespace forage {

bool IsIcebergMetadataFile(const Path& file);
bool IsIcebergFolder(FileSystem& files, const Path& folder);

// The folder of an Iceberg table that is the path, or lies above it.
std::optional<Path> IcebergFolderHolding(FileSystem& files, const Path& path);
// Throws if there is one.
void CheckOutsideIcebergTables(FileSystem& files, const Path& path, std::string fix);

}  // namespace forage
