#pragma once

#include <filesystem>
#include <memory>

#include "catalog/catalog.h"
#include "storage/file_system.h"

namespace forage {

// In the home.
inline constexpr const char* kCatalogFileName = "catalog.db";

// Creates the file if it is missing. The database "default" always exists, at `warehouse`.
// `files` holds the metadata of its Iceberg tables, and must outlive it.
std::unique_ptr<Catalog> OpenSqliteCatalog(const std::filesystem::path& file, const Path& warehouse,
                                           FileSystem& files);

}  // namespace forage
