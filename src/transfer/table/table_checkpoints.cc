#include "transfer/table/table_checkpoints.h"

#include "catalog/documents.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "connectors/interface/checkpoint_header.h"
#include "iceberg/table/checkpoints/checkpoints.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

// Every later snapshot repeats a header that is not in a file.
constexpr std::size_t kInlineHeaderBytesMax = 1500;

Path CheckpointFileOf(const Store& store, const TableName& name, CheckpointKind kind) {
  if (kind == CheckpointKind::kBookmark) return BookmarkFile(store, name);
  return kind == CheckpointKind::kFiles ? TakenFilesFile(store, name) : OffsetsFile(store, name);
}

const char* NameInSnapshot(CheckpointKind kind) {
  if (kind == CheckpointKind::kBookmark) return iceberg::kBookmarkCheckpoint;
  return kind == CheckpointKind::kFiles ? iceberg::kFilesCheckpoint : iceberg::kOffsetsCheckpoint;
}

std::optional<StoredCheckpoint> ReadFromSnapshot(Warehouse& warehouse, const Table& table,
                                                 CheckpointKind kind) {
  CheckMetadataWasRead(table);
  const iceberg::FileIo io = iceberg::FileIoOf(warehouse.files(), warehouse.catalog());
  const auto metadata = io.ReadMetadata(MetadataLocationOf(table));
  const auto found = iceberg::FindCheckpoint(io, *metadata, NameInSnapshot(kind));
  if (!found) return std::nullopt;
  if (found->file.empty()) return CheckpointOfHeader(found->header, table.name.ToString());
  const Path file = iceberg::CheckpointPath(io, *metadata, found->file);
  if (auto stored = ReadCheckpoint(warehouse.files(), file)) return stored;
  throw Error({.place = table.name.ToString(),
               .cause = "the file of its checkpoint is missing: " + file.ToString(),
               .fix = "put the file back, or import again with --mode overwrite"});
}

// Whether a read record in the home is the table's, and not that of an earlier one of its name.
bool IsRecordOf(const StoredCheckpoint& stored, const std::optional<Table>& table,
                CheckpointKind kind) {
  try {
    const std::string id = stored.header.at("table_id");
    if (stored.header.at("has_table") && (!table || IsIceberg(*table))) return false;
    return id.empty() || !table || FindProperty(table->properties, TableIdProperty(kind)) == id;
  } catch (const nlohmann::json::exception&) {
    throw stored.Damaged();
  }
}

}  // namespace

const char* TableIdProperty(CheckpointKind kind) {
  return kind == CheckpointKind::kFiles ? "forage.files.id" : "forage.kafka.id";
}

std::optional<StoredCheckpoint> ReadTableCheckpoint(Warehouse& warehouse, const TableName& name,
                                                    CheckpointKind kind) {
  return ReadTableCheckpoint(warehouse, name, warehouse.catalog().FindTable(name), kind);
}

std::optional<StoredCheckpoint> ReadTableCheckpoint(Warehouse& warehouse, const TableName& name,
                                                    const std::optional<Table>& table,
                                                    CheckpointKind kind) {
  std::optional<StoredCheckpoint> stored;
  if (table && IsIceberg(*table)) {
    stored = ReadFromSnapshot(warehouse, *table, kind);
    // A read record may be older than the table, and is then still in the home.
    if (stored || !IsReadRecord(kind)) return stored;
  }
  stored = ReadCheckpoint(warehouse.files(), CheckpointFileOf(warehouse.store(), name, kind));
  return stored && IsReadRecord(kind) && !IsRecordOf(*stored, table, kind) ? std::nullopt : stored;
}

bool WasEmptiedByForage(Warehouse& warehouse, const Table& table) {
  if (!IsIceberg(table)) return WasEmptied(warehouse.store(), table.name);
  const auto metadata = iceberg::FileIoOf(warehouse.files(), warehouse.catalog())
                            .ReadMetadata(MetadataLocationOf(table));
  const iceberg::Snapshot* current = metadata->CurrentSnapshot();
  return current == nullptr || current->summary.contains(iceberg::kCommitIdProperty);
}

void StageReadRecord(Warehouse& warehouse, Transaction& transaction, const TableName& name,
                     CheckpointKind kind, Checkpoint record, const std::optional<Table>& table,
                     bool adds_rows) {
  const Store& store = warehouse.store();
  const Path file = CheckpointFileOf(store, name, kind);
  if (table && IsIceberg(*table)) {
    transaction.Remove(file);
    return StageInSnapshot(iceberg::TableUpdate::Of(warehouse, transaction, *table), kind, record);
  }
  record.header["has_table"] = table.has_value();
  record.header["table_id"] =
      table ? FindProperty(table->properties, TableIdProperty(kind)).value_or("") : "";
  StageCheckpoint(store.files, transaction, file, record);
  if (adds_rows) {
    ForgetEmptied(store, transaction, name);
  } else if (table) {
    NoteIfEmptied(warehouse, transaction, *table);
  }
}

void StageInSnapshot(iceberg::TableUpdate& update, CheckpointKind kind,
                     const Checkpoint& checkpoint) {
  iceberg::SnapshotCheckpoint staged;
  const bool is_short = DocumentText(checkpoint.header).size() <= kInlineHeaderBytesMax;
  if (is_short) staged.header = VersionedHeader(checkpoint);
  if (!is_short || checkpoint.write_body) {
    staged.file = iceberg::NewCheckpointFile(update);
    const Path file = iceberg::CheckpointPath(update.io(), update.metadata(), staged.file);
    WriteCheckpoint(update.io().files(), file, checkpoint);
    update.io().files().Sync(file.Parent());
  }
  iceberg::PutCheckpoint(update, NameInSnapshot(kind), staged);
}

void SetTableCheckpoint(
    Warehouse& warehouse, const TableName& name, CheckpointKind kind,
    const std::function<nlohmann::json(const std::optional<StoredCheckpoint>&)>& edit) {
  const Store& store = warehouse.store();
  Transaction transaction(store, {TableResource(name)}, {.description = "forage bookmark"});
  std::optional<Table> table = warehouse.catalog().FindTable(name);
  const std::optional<StoredCheckpoint> old = ReadTableCheckpoint(warehouse, name, table, kind);
  const bool may_lack_table = kind == CheckpointKind::kOffsets && old;
  if (!table && !may_lack_table) table = warehouse.catalog().GetTable(name);
  if (table && table->kind == TableKind::kView)
    throw Error({name.ToString(), "a view has no bookmark"});

  Checkpoint checkpoint;
  checkpoint.header = edit(old);
  if (IsReadRecord(kind)) {
    StageReadRecord(warehouse, transaction, name, kind, checkpoint, table, /*adds_rows=*/false);
  } else if (IsIceberg(*table)) {
    StageInSnapshot(iceberg::TableUpdate::Of(warehouse, transaction, *table), kind, checkpoint);
  } else {
    StageCheckpoint(store.files, transaction, BookmarkFile(store, name), checkpoint);
  }
  transaction.Commit();
}

}  // namespace forage
