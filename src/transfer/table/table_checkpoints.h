#pragma once

#include <functional>
#include <optional>

#include "connectors/interface/checkpoint.h"
#include "warehouse/warehouse.h"

// The checkpoints of a table of the warehouse, which commit with its rows. A Hive table's are
// files in the home, and an Iceberg table's lie in its snapshots.

namespace forage {

namespace iceberg {
class TableUpdate;
}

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

// The same, given the table as the catalog has it.
std::optional<StoredCheckpoint> ReadTableCheckpoint(Warehouse& warehouse, const TableName& name,
                                                    const std::optional<Table>& table,
                                                    CheckpointKind kind);

// Of a table that holds no rows: whether forage itself has taken them away.
bool WasEmptiedByForage(Warehouse& warehouse, const Table& table);

// `table` is as the commit leaves it, if there is one. Call it once the rows are staged.
void StageReadRecord(Warehouse& warehouse, Transaction& transaction, const TableName& name,
                     CheckpointKind kind, Checkpoint record, const std::optional<Table>& table,
                     bool adds_rows);

void StageInSnapshot(iceberg::TableUpdate& update, CheckpointKind kind,
                     const Checkpoint& checkpoint);

// Commits the header that `edit` makes of the present checkpoint.
void SetTableCheckpoint(
    Warehouse& warehouse, const TableName& name, CheckpointKind kind,
    const std::function<nlohmann::json(const std::optional<StoredCheckpoint>&)>& edit);

}  // namespace forage
