#pragma once

#include <memory>
#include <string>

#include "base/settings.h"
#include "catalog/catalog.h"
#include "storage/file_system.h"

namespace forage {

// Whether the setting `catalog` names Iceberg's REST catalog.
inline bool UsesRestCatalog(const Settings& settings) {
  return settings.catalog.starts_with("http");
}

// forage's journal and locks lie under the setting `warehouse`. `files` must outlive the catalog.
std::unique_ptr<Catalog> OpenRestCatalog(const Settings& settings, FileSystem& files);

// What answers, for `forage doctor`.
std::string DescribeRestCatalog(const Settings& settings);

}  // namespace forage
