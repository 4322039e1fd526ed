#pragma once

#include "catalog/table.h"
#include "types/stream.h"

namespace forage {

// Refuses the rows that the table's sink would, which could not go on afterwards. With
// `may_start_escaping`, the commit brings all the rows of a text table that can turn escaping on.
void CheckStorable(const Table& table, const arrow::RecordBatch& rows, bool may_start_escaping);

}  // namespace forage
