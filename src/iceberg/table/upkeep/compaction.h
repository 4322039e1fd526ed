#pragma once

#include <functional>

#include "iceberg/table/write/table_update.h"
#include "warehouse/table_upkeep.h"

namespace forage::iceberg {

// In the summary of a gradual compaction that has put work off.
inline constexpr const char* kMoreToCompactProperty = "forage.more-to-compact";

// Rewrites files, and commits the transaction if there were any. It holds the table. `demands` may
// name further data files to rewrite.
CompactSummary CompactFiles(Warehouse& warehouse, Transaction& transaction, const Table& table,
                            const CompactRequest& request,
                            const std::function<bool(const DataFile&)>& demands = {});

}  // namespace forage::iceberg
