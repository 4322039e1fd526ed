#include "transfer/table/table_checkpoints.h"

#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

Path ReadRecordFile(const Store& store, const TableName& name, CheckpointKind kind) {
  return kind == CheckpointKind::kFiles ? TakenFilesFile(store, name) : OffsetsFile(store, name);
}

}  // namespace

const char* TableIdProperty(CheckpointKind kind) {
  return kind == CheckpointKind::kFiles ? "forage.files.id" : "forage.kafka.id";
}

std::optional<StoredCheckpoint> ReadTableCheckpoint(Warehouse& warehouse, const TableName& name,
                                                    CheckpointKind kind) {
  const Store& store = warehouse.store();
  if (kind == CheckpointKind::kBookmark)
    return ReadCheckpoint(store.files, BookmarkFile(store, name));

  std::optional<StoredCheckpoint> stored =
      ReadCheckpoint(store.files, ReadRecordFile(store, name, kind));
  if (!stored) return std::nullopt;
  const std::optional<Table> now = warehouse.catalog().FindTable(name);
  try {
    const std::string id = stored->header.at("table_id");
    if (stored->header.at("has_table") && !now) return std::nullopt;
    if (!id.empty() && now && FindProperty(now->properties, TableIdProperty(kind)) != id)
      return std::nullopt;
  } catch (const nlohmann::json::exception&) {
    throw stored->Damaged();
  }
  return stored;
}

void StageReadRecord(Warehouse& warehouse, Transaction& transaction, const TableName& name,
                     CheckpointKind kind, Checkpoint record, const std::optional<Table>& table) {
  record.header["has_table"] = table.has_value();
  record.header["table_id"] =
      table ? FindProperty(table->properties, TableIdProperty(kind)).value_or("") : "";
  StageCheckpoint(warehouse.files(), transaction, ReadRecordFile(warehouse.store(), name, kind),
                  record);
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
    StageReadRecord(warehouse, transaction, name, kind, checkpoint, table);
    if (table) NoteIfEmptied(warehouse, transaction, *table);
  }
  transaction.Commit();
}

}  // namespace forage
