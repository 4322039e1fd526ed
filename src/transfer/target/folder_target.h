#pragma once

#include "transfer/target/target_table.h"

namespace forage {

// As OpenTargetTable(), for a table in Hive's folders.
std::unique_ptr<TargetTable> OpenFolderTarget(Warehouse& warehouse, Transaction& transaction,
                                              TargetPlan plan);

}  // namespace forage
