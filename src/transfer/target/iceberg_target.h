#pragma once

#include "transfer/target/target_table.h"

namespace forage {

// As OpenTargetTable(), for an Iceberg table.
std::unique_ptr<TargetTable> OpenIcebergTarget(Warehouse& warehouse, Transaction& transaction,
                                               TargetPlan plan);

}  // namespace forage
