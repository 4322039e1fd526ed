#pragma once

#include <memory>

#include "warehouse/table_store.h"

// HiveQL's writes. Where an INSERT has a PARTITION clause, its table has the columns of that clause
// as its partition columns.
namespace forage::iceberg {

void CheckIcebergWrite(const StoreContext& context, const TableWrite& write);

std::unique_ptr<StoreWrite> OpenIcebergWrite(const StoreContext& context, Transaction& transaction,
                                             TableWrite write);

}  // namespace forage::iceberg
