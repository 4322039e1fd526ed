#pragma once

#include <functional>
#include <optional>

#include "connectors/interface/checkpoint.h"
#include "warehouse/warehouse.h"

// The checkpoints of a table of the warehouse, which commit with its rows.

namespace forage {

// Whether it says what has been read, as offsets and a list of files do, whatever has since become
// of the rows.
inline bool IsReadRecord(CheckpointKind kind) {
  return kind == CheckpointKind::kOffsets || kind == CheckpointKind::kFiles;
}

// Such a checkpoint repeats this property of its table, to tell it from a later one of that name.
const char* TableIdProperty(CheckpointKind kind);

// The caller holds a lock on the table. A read record that another program's DROP left behind
// counts as none, unlike that of a table that no row has made yet.
std::optional<StoredCheckpoint> ReadTableCheckpoint(Warehouse& warehouse, const TableName& name,
                                                    CheckpointKind kind);

// `table` is as the commit leaves it, if there is one.
void StageReadRecord(Warehouse& warehouse, Transaction& transaction, const TableName& name,
                     CheckpointKind kind, Checkpoint record, const std::optional<Table>& table);

// Commits the header that `edit` makes of the present checkpoint.
void SetTableCheckpoint(
    Warehouse& warehouse, const TableName& name, CheckpointKind kind,
    const std::function<nlohmann::json(const std::optional<StoredCheckpoint>&)>& edit);

}  // namespace forage
