#pragma once

#include "warehouse/warehouse.h"

namespace forage::hiveql {
struct CreateTable;
}

namespace forage::iceberg {

// If the statement names a table that exists already, by its metadata file or by a folder with
// version-hint.text, this gives `table` its definition and returns true. No file is written.
bool DescribeExistingTable(Warehouse& warehouse, const hiveql::CreateTable& create, Table& table);

}  // namespace forage::iceberg
