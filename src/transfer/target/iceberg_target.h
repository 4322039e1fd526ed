#pragma once

#include "transfer/target/target_table.h"

namespace forage {

// As OpenTargetTable(), for an Iceberg table.
std::unique_ptr<TargetTable> OpenIcebergTarget(Warehouse& warehouse, Transaction& transaction,
                                               TargetPlan plan);

// As far as its snapshot's summary tells.
bool HasMoreRowsThanDeletes(Warehouse& warehouse, const Table& table);

}  // namespace forage
