#pragma once

#include <cstdint>

#include "warehouse/table_sink.h"

namespace forage {

// A partition that gets new rows takes the table's present columns. Where its old rows would then
// read otherwise, this has the sink write them anew, as they read now, and returns their number.
// Call it just before TableSink::Stage().
std::int64_t ConvertOutdatedPartitions(Warehouse& warehouse, Transaction& transaction,
                                       const TableWrite& write, TableSink& sink);

}  // namespace forage
