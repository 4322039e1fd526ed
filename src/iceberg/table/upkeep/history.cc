#include "iceberg/table/upkeep/history.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "iceberg/table/checkpoints/revertible_properties.h"
#include "iceberg/table/upkeep/iceberg_upkeep.h"
#include "iceberg/table/upkeep/retention.h"

namespace forage::iceberg {
namespace {

// A compaction does not, nor does a commit that only moves a checkpoint.
bool MayChangeRows(const Snapshot& snapshot) {
  if (FindProperty(snapshot.summary, "operation") == "replace") return false;
  if (!IsByForage(snapshot)) return true;
  return std::ranges::any_of(
      std::array{"added-data-files", "deleted-data-files", "added-delete-files"},
      [&](const char* name) { return SummaryNumber(snapshot, name).value_or(0) > 0; });
}

// The snapshots of the main branch that are not the target or its ancestors, the newest first.
std::vector<const Snapshot*> DisplacedBy(const Metadata& metadata, const Snapshot& target) {
  const std::vector<const Snapshot*> stays = Lineage(metadata, &target);
  std::vector<const Snapshot*> displaced = Lineage(metadata, metadata.CurrentSnapshot());
  displaced.erase(std::ranges::find_first_of(displaced, stays), displaced.end());
  return displaced;
}

// A write that replaces all rows may drop columns, or give them new ids. The old rows would then
// read as NULL.
bool NeedsItsOwnSchema(const Metadata& metadata, const Snapshot& target) {
  if (!target.schema_id || target.schema_id == metadata.current_schema_id) return false;
  const auto replaced_all = [](const Snapshot* snapshot) {
    if (IsByForage(*snapshot) && !snapshot->summary.contains(kChangesSchemaProperty)) return false;
    return ReplacesAllRows(snapshot);
  };
  const TableSchema& schema = metadata.SchemaWithId(*target.schema_id);
  const auto lacks = [&](const Field& field) { return schema.FindField(field.id) == nullptr; };
  const bool has_lost_required =
      std::ranges::any_of(metadata.schema().fields,
                          [&](const Field& field) { return field.is_required && lacks(field); });
  const std::vector<const Snapshot*> displaced = DisplacedBy(metadata, target);
  // A step forward undoes a rollback, which may have brought the present schema back.
  const Snapshot* current = metadata.CurrentSnapshot();
  const bool undoes_rollback =
      displaced.empty() && current != nullptr && current->schema_id == metadata.current_schema_id;
  return has_lost_required || undoes_rollback || std::ranges::any_of(displaced, replaced_all);
}

void RestoreSchema(const FileIo& io, const Snapshot& target, Metadata& metadata) {
  metadata.current_schema_id = target.schema_id.value();
  const auto fits = [&](const PartitionSpec& spec) {
    return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
      return metadata.schema().FindField(field.source_id) != nullptr;
    });
  };
  const std::vector<ManifestFile> manifests = io.ReadManifestList(target);
  const auto newest = std::ranges::max_element(manifests, {}, [](const ManifestFile& manifest) {
    return std::pair(manifest.MayHaveLiveFiles(), manifest.sequence_number);
  });
  if (newest != manifests.end() && fits(metadata.SpecWithId(newest->spec_id)))
    metadata.default_spec_id = newest->spec_id;
  for (const PartitionSpec& spec : metadata.specs) {
    if (!fits(metadata.spec())) metadata.default_spec_id = spec.id;
  }
}

// Null if the snapshot before the last change of rows is not kept.
const Snapshot* BeforeLastChange(const Metadata& metadata) {
  const std::vector<const Snapshot*> ancestry = metadata.Ancestry(metadata.CurrentSnapshot());
  const auto last =
      std::ranges::find_if(ancestry, [](const Snapshot* each) { return MayChangeRows(*each); });
  return ancestry.end() - last < 2 ? nullptr : last[1];
}

void RefuseToDisplaceOthers(const Table& table, const Metadata& metadata, const Snapshot& target) {
  for (const Snapshot* snapshot : DisplacedBy(metadata, target)) {
    const bool follows_gap = snapshot->parent_id && !metadata.FindSnapshot(*snapshot->parent_id);
    if (!follows_gap && (IsByForage(*snapshot) || !MayChangeRows(*snapshot))) continue;
    throw Error({.place = "cannot restore " + ShownName(table.name),
                 .cause = follows_gap ? "it would undo commits that are no longer listed, which "
                                        "other programs may have made"
                                      : "it would undo what another program wrote in " +
                                            SnapshotText(*snapshot),
                 .fix = "add --force to restore it all the same"});
  }
}

}  // namespace

std::string SnapshotText(const Snapshot& snapshot) {
  const std::chrono::sys_seconds time(std::chrono::seconds(snapshot.timestamp_ms / 1000));
  return fmt::format("snapshot {}, of {:%F %T} UTC", snapshot.id, time);
}

void SetCurrentSnapshot(TableUpdate& update, std::int64_t snapshot_id) {
  const auto current_id = [](const Metadata& metadata) {
    const Snapshot* current = metadata.CurrentSnapshot();
    return current == nullptr ? -1 : current->id;
  };
  update.Edit([=, &io = update.io(), seen = current_id(update.metadata())](Metadata& metadata) {
    const Snapshot* target = metadata.FindSnapshot(snapshot_id);
    if (target == nullptr || current_id(metadata) != seen) {
      throw CommitConflict({.place = metadata.location,
                            .cause = "another program has just changed the table",
                            .fix = "look at its snapshots again"});
    }
    if (snapshot_id == seen) return;
    if (NeedsItsOwnSchema(metadata, *target)) RestoreSchema(io, *target, metadata);
    RevertProperties(DisplacedBy(metadata, *target), metadata);
    metadata.MakeCurrent(snapshot_id, std::max(NowMillis(), metadata.last_updated_ms));
  });
}

std::vector<ListedSnapshot> ListSnapshots(Warehouse& warehouse, const Table& table) {
  const std::shared_ptr<const Metadata> metadata =
      FileIoOf(warehouse.files(), warehouse.catalog()).ReadMetadata(MetadataLocationOf(table));
  std::vector<ListedSnapshot> list;
  for (const Snapshot& snapshot : std::views::reverse(metadata->snapshots)) {
    ListedSnapshot& listed = list.emplace_back(
        ListedSnapshot{.id = snapshot.id,
                       .committed_ms = snapshot.timestamp_ms,
                       .operation = FindProperty(snapshot.summary, "operation").value_or(""),
                       .is_by_forage = IsByForage(snapshot),
                       .is_current = &snapshot == metadata->CurrentSnapshot()});
    const std::optional<std::int64_t> stored = SummaryNumber(snapshot, "total-records");
    const std::int64_t deleted = SummaryNumber(snapshot, "total-position-deletes").value_or(0);
    // Other programs may delete a row twice, or leave deletes of files that are gone.
    if (stored && SummaryNumber(snapshot, "total-equality-deletes").value_or(0) == 0 &&
        (deleted == 0 || IsByForage(snapshot))) {
      listed.rows = *stored - deleted;
    }
    for (const auto& [name, ref] : metadata->refs) {
      if (ref.snapshot_id == snapshot.id && name != kMainBranch) listed.refs.push_back(name);
    }
  }
  std::ranges::stable_sort(list, std::greater(), &ListedSnapshot::committed_ms);
  return list;
}

std::optional<std::string> RollBack(Warehouse& warehouse, const TableName& name,
                                    std::optional<std::int64_t> snapshot_id, bool force) {
  Transaction transaction(warehouse.store(), {TableResource(name)},
                          {.description = "forage restore " + ShownName(name)});
  const Table table = GetIcebergTable(warehouse, name);
  TableUpdate& update = TableUpdate::Of(warehouse, transaction, table);
  const Metadata& metadata = update.metadata();
  const Snapshot* target =
      snapshot_id ? metadata.FindSnapshot(*snapshot_id) : BeforeLastChange(metadata);
  if (target == nullptr && !snapshot_id) return std::nullopt;
  if (target == nullptr) {
    throw Error({.cause = fmt::format("{} has no snapshot {}", ShownName(name), *snapshot_id),
                 .fix = fmt::format("'forage restore {} --list' lists them", ShownName(name))});
  }
  if (target == metadata.CurrentSnapshot())
    return fmt::format("{} is at that snapshot already.", ShownName(name));
  if (!force) RefuseToDisplaceOthers(table, metadata, *target);
  std::string report = fmt::format("Restored {} to {}.", ShownName(name), SnapshotText(*target));
  if (const Snapshot* current = metadata.CurrentSnapshot())
    report += fmt::format(" To undo this, add --snapshot {}.", current->id);
  SetCurrentSnapshot(update, target->id);
  transaction.Commit();
  return report;
}

}  // namespace forage::iceberg
