#pragma once

#include "warehouse/table_files.h"

namespace forage::iceberg {

// From the manifests and the position deletes. Rows are unknown where equality deletes apply.
TableReport InspectIcebergTable(Warehouse& warehouse, const Table& table);

}  // namespace forage::iceberg
