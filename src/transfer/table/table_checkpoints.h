#pragma once

#include <functional>
#include <optional>

#include "connectors/interface/checkpoint.h"
#include "warehouse/warehouse.h"

// The checkpoints of a table of the warehouse, which commit with its rows.

namespace forage {

// Offsets repeat this property of their table, to tell it from a later one of the same name.
inline constexpr const char* kOffsetsIdProperty = "forage.kafka.id";

// The caller holds a lock on the table. Offsets that another program's DROP left behind count as
// none, unlike those of a table that no message has made yet.
std::optional<StoredCheckpoint> ReadTableCheckpoint(Warehouse& warehouse, const TableName& name,
                                                    CheckpointKind kind);

// `table` is as the commit leaves it, if there is one.
void StageOffsets(Warehouse& warehouse, Transaction& transaction, const TableName& name,
                  Checkpoint offsets, const std::optional<Table>& table);

// Commits the header that `edit` makes of the present checkpoint.
void SetTableCheckpoint(
    Warehouse& warehouse, const TableName& name, CheckpointKind kind,
    const std::function<nlohmann::json(const std::optional<StoredCheckpoint>&)>& edit);

}  // namespace forage
