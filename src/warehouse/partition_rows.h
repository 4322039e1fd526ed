#pragma once

#include <string>
#include <vector>

#include "warehouse/table_scan.h"
#include "warehouse/warehouse.h"

// Reading one partition under a definition of the caller's choice.
namespace forage {

// An unpartitioned table counts as one partition with no values.
std::vector<Partition> PartitionsOrWhole(Warehouse& warehouse, const Table& table);

// Reads these columns of the table from the partition's location, which may be a single file.
TableRead PartitionRead(Warehouse& warehouse, Table table, Partition partition,
                        std::vector<std::string> columns);

// Whether two definitions of a partition give the table the same rows.
bool ReadsAlike(Warehouse& warehouse, const Table& table, const Partition& first,
                const Partition& second);

// Whether the rows that a partition holds stay the same if it is given the table's columns.
bool MayTakeColumns(Warehouse& warehouse, const Table& table, const Partition& partition);
// Throws if they do not.
void CheckMayTakeColumns(Warehouse& warehouse, const Table& table, const Partition& partition);

}  // namespace forage
