#pragma once

#include "warehouse/table_upkeep.h"

namespace forage {

// Removes the values that the table no longer shows from its snapshots, its files, its key index
// and the trash. The caller must hold no lock on the table, and must look at the obstacles.
EraseSummary EraseOldValues(Warehouse& warehouse, const CompactRequest& request);

}  // namespace forage
