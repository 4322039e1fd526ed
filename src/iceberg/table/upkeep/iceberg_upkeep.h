#pragma once

#include "warehouse/table_upkeep.h"

namespace forage::iceberg {

const TableUpkeep& IcebergUpkeep();

// Throws unless it is an Iceberg table, as another may have taken its name while we waited.
Table GetIcebergTable(Warehouse& warehouse, const TableName& name);

// As TableUpkeep's methods. Each has a file of its own.
void Tidy(Warehouse& warehouse, const Table& table);
EraseSummary Erase(Warehouse& warehouse, const CompactRequest& request);
std::string Maintain(const StoreContext& context, Transaction& transaction, const Table& table,
                     const hiveql::MaintainTable& what);

}  // namespace forage::iceberg
