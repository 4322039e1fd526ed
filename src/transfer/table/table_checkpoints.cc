#include "transfer/table/table_checkpoints.h"

#include "warehouse/table_bookmark.h"

namespace forage {

std::optional<StoredCheckpoint> ReadTableCheckpoint(Warehouse& warehouse, const TableName& name,
                                                    CheckpointKind kind) {
  const Store& store = warehouse.store();
  if (kind == CheckpointKind::kBookmark)
    return ReadCheckpoint(store.files, BookmarkFile(store, name));

  std::optional<StoredCheckpoint> stored = ReadCheckpoint(store.files, OffsetsFile(store, name));
  if (!stored) return std::nullopt;
  const std::optional<Table> now = warehouse.catalog().FindTable(name);
  try {
    const std::string id = stored->header.at("table_id");
    if (stored->header.at("has_table") && !now) return std::nullopt;
    if (!id.empty() && now && FindProperty(now->properties, kOffsetsIdProperty) != id)
      return std::nullopt;
  } catch (const nlohmann::json::exception&) {
    throw stored->Damaged();
  }
  return stored;
}

void StageOffsets(Warehouse& warehouse, Transaction& transaction, const TableName& name,
                  Checkpoint offsets, const std::optional<Table>& table) {
  offsets.header["has_table"] = table.has_value();
  offsets.header["table_id"] =
      table ? FindProperty(table->properties, kOffsetsIdProperty).value_or("") : "";
  StageCheckpoint(warehouse.files(), transaction, OffsetsFile(warehouse.store(), name), offsets);
}

void SetTableCheckpoint(
    Warehouse& warehouse, const TableName& name, CheckpointKind kind,
    const std::function<nlohmann::json(const std::optional<StoredCheckpoint>&)>& edit) {
  const Store& store = warehouse.store();
  Transaction transaction(store, {TableResource(name)}, {.description = "forage bookmark"});
  const std::optional<StoredCheckpoint> old = ReadTableCheckpoint(warehouse, name, kind);
  const bool may_lack_table = kind == CheckpointKind::kOffsets && old;
  const std::optional<Table> table =
      may_lack_table ? warehouse.catalog().FindTable(name) : warehouse.catalog().GetTable(name);
  if (table && table->kind == TableKind::kView)
    throw Error({name.ToString(), "a view has no bookmark"});

  Checkpoint checkpoint;
  checkpoint.header = edit(old);
  if (kind == CheckpointKind::kBookmark) {
    StageCheckpoint(store.files, transaction, BookmarkFile(store, name), checkpoint);
  } else {
    StageOffsets(warehouse, transaction, name, checkpoint, table);
    if (table) NoteIfEmptied(warehouse, transaction, *table);
  }
  transaction.Commit();
}

}  // namespace forage
