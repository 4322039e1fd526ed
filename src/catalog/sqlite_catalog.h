#pragma once

#include <filesystem>
#include <memory>

#include "catalog/catalog.h"

namespace forage {

// Creates the file if it is missing. The database "default" always exists, at `warehouse`.
std::unique_ptr<Catalog> OpenSqliteCatalog(const std::filesystem::path& file,
                                           const Path& warehouse);

}  // namespace forage
