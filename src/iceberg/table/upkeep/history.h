#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/table/write/table_update.h"
#include "warehouse/table_upkeep.h"

// Going back to an earlier snapshot.
namespace forage::iceberg {

// Has the update make the snapshot current. It conflicts with any other commit of rows.
void SetCurrentSnapshot(TableUpdate& update, std::int64_t snapshot_id);

// "snapshot 123, of 2024-03-01 12:00:00 UTC"
std::string SnapshotText(const Snapshot& snapshot);

// As TableUpkeep's methods of these names.
std::vector<ListedSnapshot> ListSnapshots(Warehouse& warehouse, const Table& table);
std::optional<std::string> RollBack(Warehouse& warehouse, const TableName& name,
                                    std::optional<std::int64_t> snapshot_id, bool force);

}  // namespace forage::iceberg
