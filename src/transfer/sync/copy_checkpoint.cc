#include "transfer/sync/copy_checkpoint.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "iceberg/table/checkpoints/checkpoints.h"
#include "warehouse/table_bookmark.h"
#include "warehouse/table_files.h"

namespace forage {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CopyCheckpoint::Copy, definition, layout, copied_micros,
                                   copy_micros)

namespace {

constexpr const char* kSyncCheckpoint = "sync";
constexpr const char* kChangedByOthers = "another command has changed its rows";

std::string HashOfColumns(const Table& table) {
  std::string text;
  for (const Column& column : AllColumns(table)) {
    const HiveType type = IsIceberg(table) ? iceberg::StoredType(column.type) : column.type;
    text += fmt::format("{}\n{}\n", ToLower(column.name), type.ToString());
  }
  return fmt::format("{:016x}", StableHash(text));
}

CopyCheckpoint CopyCheckpointOf(const nlohmann::json& header) {
  CopyCheckpoint checkpoint{.commit_number = header.at("commit_number"),
                            .position = header.at("position"),
                            .definition_hash = header.at("definition_hash"),
                            .rows = header.at("rows"),
                            .kept = header.at("kept")};
  if (header.contains("copy")) checkpoint.copy = header["copy"].get<CopyCheckpoint::Copy>();
  return checkpoint;
}

std::optional<iceberg::SnapshotCheckpoint> FindSyncCheckpoint(Warehouse& warehouse,
                                                              const Table& table) {
  if (IsIceberg(table)) {
    const iceberg::FileIo io = iceberg::FileIoOf(warehouse.files(), warehouse.catalog());
    return FindCheckpoint(io, *io.ReadMetadata(MetadataLocationOf(table)), kSyncCheckpoint);
  }
  const auto stored = ReadCheckpoint(warehouse.files(), SyncedFile(warehouse.store(), table.name));
  if (!stored) return std::nullopt;
  return iceberg::SnapshotCheckpoint{
      .header = stored->header,
      .has_other_writes = InspectTable(warehouse, table).total.rows !=
                          stored->header.value("rows", std::int64_t())};
}

// Users may prune a history, so only a missing or an extra commit of the sync counts.
std::string DriftOfKeptTables(Warehouse& warehouse, const SyncState& state, const std::string& name,
                              const CopyCheckpoint& checkpoint) {
  for (const TableName& fed : TablesFedBy(state, name)) {
    const auto expected = checkpoint.kept.find(fed.table);
    if (expected == checkpoint.kept.end()) continue;
    const std::optional<Table> table = warehouse.catalog().FindTable(fed);
    if (!table) return fed.ToString() + " was dropped";
    if (!IsIceberg(*table)) continue;
    const auto found = FindSyncCheckpoint(warehouse, *table);
    if (!found || found->header.value("commit_number", std::int64_t()) != expected->second)
      return fed.ToString() + " is out of step with it";
  }
  return "";
}

bool IsFedBy(const Table& target, const SyncState& state, const std::string& table) {
  return FindProperty(target.properties, kSyncIdProperty) == OwnerMarkOf(state, table);
}

// Whether it did. The checkpoint is ahead of the entry.
bool TakeOverCommit(const CopyCheckpoint& checkpoint, SyncedTable& table) {
  if (const auto& copy = checkpoint.copy) {
    table = {.definition = copy->definition,
             .layout = copy->layout,
             .copies = table.copies + 1,
             .copied_micros = copy->copied_micros,
             .copy_micros = copy->copy_micros};
  } else if (!table.IsLive() || table.renames ||
             checkpoint.definition_hash != StableHash(table.definition)) {
    return false;
  }
  table.phase = TablePhase::kLive;
  table.position = checkpoint.position;
  table.commit_number = checkpoint.commit_number;
  return true;
}

}  // namespace

std::string OwnerMarkOf(const SyncState& state, const std::string& table) {
  return fmt::format("{}-{:016x}", state.id,
                     StableHash(state.TargetOf(table).ToString() + '\n' + table));
}

ChangeTarget ChangeTargetOf(const LoggedTable& definition, const SyncChoices& choices) {
  return {.columns = definition.columns,
          .key = definition.key,
          .keeps_history = choices.Keeps("history"),
          .keeps_changes = choices.Keeps("changes")};
}

std::vector<TableName> TablesFedBy(const SyncState& state, const std::string& table) {
  const TableName copy = state.TargetOf(table);
  std::vector<TableName> tables = KeptTablesOf(copy, ChangeTargetOf({}, state.choices));
  tables.insert(tables.begin(), copy);
  return tables;
}

void CheckOwnsTargets(Warehouse& warehouse, const SyncState& state, const std::string& table) {
  for (const TableName& name : TablesFedBy(state, table)) {
    const std::optional<Table> found = warehouse.catalog().FindTable(name);
    if (!found || IsFedBy(*found, state, table)) continue;
    throw Error({.place = name.ToString(),
                 .cause = "the table exists, and this sync did not create it",
                 .fix = "drop or rename it"});
  }
}

bool HasSyncedTables(Catalog& catalog, const SyncState& state) {
  return std::ranges::any_of(state.tables, [&](const auto& entry) {
    const std::optional<Table> table = catalog.FindTable(state.TargetOf(entry.first));
    return table && IsFedBy(*table, state, entry.first);
  });
}

InspectedCopy InspectCopy(Warehouse& warehouse, const SyncState& state, const std::string& table) {
  InspectedCopy copy{.table = warehouse.catalog().FindTable(state.TargetOf(table))};
  if (!copy.table) return {.drift = "its copy was dropped or renamed"};
  if (!IsFedBy(*copy.table, state, table))
    return {.drift = "another table has taken its copy's name"};
  const auto found = FindSyncCheckpoint(warehouse, *copy.table);
  if (!found) return {.table = copy.table, .drift = kChangedByOthers};

  copy.checkpoint = CopyCheckpointOf(found->header);
  copy.drift = found->has_other_writes ? kChangedByOthers
               : found->header.at("columns") != HashOfColumns(*copy.table)
                   ? "another command has changed its columns"
                   : DriftOfKeptTables(warehouse, state, table, *copy.checkpoint);
  if (copy.checkpoint->commit_number < state.tables.at(table).commit_number)
    copy.drift = "its copy was rolled back";
  return copy;
}

void StageCopyCheckpoint(Warehouse& warehouse, Transaction& transaction, const Table& copy,
                         const std::vector<TableName>& kept, CopyCheckpoint checkpoint) {
  for (const TableName& name : kept) {
    auto* update = dynamic_cast<iceberg::TableUpdate*>(transaction.FindSwap(name));
    if (update == nullptr && IsIceberg(copy)) continue;
    checkpoint.kept[name.table] = checkpoint.commit_number;
    if (update != nullptr)
      PutCheckpoint(*update, kSyncCheckpoint, {{{"commit_number", checkpoint.commit_number}}});
  }
  nlohmann::json header = {{"commit_number", checkpoint.commit_number},
                           {"position", checkpoint.position},
                           {"definition_hash", checkpoint.definition_hash},
                           {"columns", HashOfColumns(copy)},
                           {"rows", checkpoint.rows},
                           {"kept", checkpoint.kept}};
  if (checkpoint.copy) header["copy"] = *checkpoint.copy;
  if (IsIceberg(copy)) {
    PutCheckpoint(iceberg::TableUpdate::Of(warehouse, transaction, copy), kSyncCheckpoint,
                  {.header = header});
  } else {
    StageCheckpoint(warehouse.files(), transaction, SyncedFile(warehouse.store(), copy.name),
                    {.header = header});
  }
}

void ReconcileTable(Warehouse& warehouse, SyncState& state, const std::string& table) {
  SyncedTable& entry = state.tables.at(table);
  if (entry.IsSetAside()) {  // SurveyTables() forgets one that has no copy.
    if (!warehouse.catalog().FindTable(state.TargetOf(table))) entry.copies = 0;
    return;
  }
  InspectedCopy copy = InspectCopy(warehouse, state, table);
  if (copy.checkpoint && copy.checkpoint->commit_number > entry.commit_number &&
      !TakeOverCommit(*copy.checkpoint, entry)) {
    copy.drift = "a commit reached only some of the tables";
  }
  if (entry.IsLive() && !copy.drift.empty()) entry.AwaitCopy(copy.drift);
}

}  // namespace forage
