#pragma once

#include <memory>

#include "warehouse/table_store.h"

namespace forage::iceberg {

// As TableStore::OpenScan(). The file system must outlive the result.
std::unique_ptr<StoreScan> OpenIcebergScan(const Settings& settings, FileSystem& files,
                                           Catalog& catalog, const hiveql::QueryScan& scan);

// As TableStore::TableAt().
Table IcebergTableAt(const Settings& settings, FileSystem& files, Catalog& catalog,
                     const Table& table, const hiveql::TableVersion& version);

}  // namespace forage::iceberg
