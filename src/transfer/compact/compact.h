#pragma once

#include "warehouse/table_upkeep.h"

namespace forage {

// Merges small files in one commit of its own, so the caller must hold no lock on the table. Rows,
// bookmarks and offsets stay as they are, and nothing goes to the trash. With nothing to merge it
// costs the writer's lock and a listing of each partition. A table whose files mean more than their
// rows, such as a bucketed one, is an Error.
CompactSummary Compact(Warehouse& warehouse, const CompactRequest& request);

}  // namespace forage
