#pragma once

#include <memory>
#include <string_view>

#include "iceberg/table/scan/table_version.h"
#include "warehouse/table_store.h"

// The tables that describe an Iceberg table, such as db.t.snapshots.
namespace forage::iceberg {

// Refuses an unknown name.
Schema MetadataTableColumns(const Metadata& metadata, std::string_view name);

std::unique_ptr<StoreScan> OpenMetadataTable(const Settings& settings, const FileIo& io,
                                             const TableState& state,
                                             const hiveql::QueryScan& scan);

}  // namespace forage::iceberg
