#pragma once

#include "catalog/table.h"
#include "types/stream.h"
#include "warehouse/warehouse.h"

namespace forage {

// Those of the table that its encoder works by.
Properties PropertiesForChecking(Warehouse& warehouse, Table table);

// Refuses the rows that the table's sink would, which could not go on afterwards. With
// `may_start_escaping`, the commit brings all the rows of a text table that can turn escaping on.
void CheckStorable(const Table& table, const Properties& properties, const arrow::RecordBatch& rows,
                   bool may_start_escaping);

}  // namespace forage
