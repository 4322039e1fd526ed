#pragma once

#include "warehouse/warehouse.h"

namespace forage::iceberg {

// After a home was moved or copied, gives its tables metadata that names their new place, so that
// other programs can read them. It reads and changes nothing in the old place. Each table is one
// commit, and a failure is only a warning, since forage finds the files either way.
void RelocateTables(Warehouse& warehouse);

}  // namespace forage::iceberg
