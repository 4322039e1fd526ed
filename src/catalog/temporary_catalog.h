#pragma once

#include <memory>

#include "catalog/catalog.h"
#include "storage/file_system.h"

namespace forage {

// A server's catalog, with sessions' temporary databases added. Those lie in this process's memory,
// so the server never hears of them.
std::unique_ptr<Catalog> WithTemporaryDatabases(std::unique_ptr<Catalog> shared, FileSystem& files);

}  // namespace forage
