#include "iceberg/table/write/table_update.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "commit/swaps.h"
#include "iceberg/table/write/delete_writer.h"

namespace forage::iceberg {
namespace {

// Syncs wait on the disk, which serves many at once.
constexpr std::size_t kSyncThreads = 16;
constexpr const char* kDeletesOldMetadata = "write.metadata.delete-after-commit.enabled";

void SyncAll(FileSystem& files, const std::vector<Path>& paths) {
  ParallelFor(paths.size(), kSyncThreads, [&](std::size_t index) {
    ThrowIfCancelled();
    files.Sync(paths[index]);
  });
}

// What decides the ids of columns and of partition fields.
auto DefinitionIds(const Metadata& metadata) {
  return std::tuple(metadata.current_schema_id, metadata.schemas.size(), metadata.default_spec_id,
                    metadata.specs.size());
}

}  // namespace

std::string NextMetadataName(const std::string& base_location) {
  const std::string name = base_location.substr(base_location.rfind('/') + 1);
  const std::int64_t version = ParseInteger(name.substr(0, name.find('-'))).value_or(-1);
  return fmt::format("{:05}-{}.metadata.json", version + 1, RandomUuid());
}

FileIo FileIoOf(FileSystem& files, Catalog& catalog) { return {files, catalog.FormerRoots()}; }

TableUpdate& TableUpdate::Of(Warehouse& warehouse, Transaction& transaction, const Table& table) {
  PendingSwap* swap = transaction.FindSwap(table.name);
  if (swap == nullptr)
    swap = &transaction.AddSwap(table.name,
                                std::make_unique<TableUpdate>(warehouse, transaction, table));
  return dynamic_cast<TableUpdate&>(*swap);
}

TableUpdate::TableUpdate(Warehouse& warehouse, Transaction& transaction, const Table& table)
    : warehouse_(warehouse),
      transaction_(transaction),
      io_(FileIoOf(warehouse.files(), warehouse.catalog())) {
  Restart(table);
}

void TableUpdate::Restart(const Table& table) {
  CheckMetadataWasRead(table);
  if (table.properties.contains(kVersionHintProperty)) {
    throw Error({.cause = ShownName(table.name) + " has no catalog, so a write could undo another",
                 .fix = "copy it with CREATE TABLE ... STORED BY ICEBERG AS SELECT"});
  }
  table_ = table;
  base_location_ = MetadataLocationOf(table);
  edits_.clear();
  change_.reset();
  on_commit_.clear();
  deleted_rows_.clear();
  if (base_location_.empty()) {
    base_ = nullptr;
    metadata_ = NewMetadata(io_.Uri(table.location));
    metadata_.properties = {{kDeletesOldMetadata, "true"},
                            {"write.parquet.compression-codec", "snappy"}};
    // Spark then writes deletes too, and does not rewrite whole files.
    for (const char* statement : {"delete", "update", "merge"})
      metadata_.properties[fmt::format("write.{}.mode", statement)] = "merge-on-read";
    ApplyDefinition({}, table, {}, metadata_);
    warehouse_.catalog().CheckMayHold(table);
    const std::optional<Table> old = warehouse_.catalog().FindTable(table.name);
    replaces_hive_table_ = old && !IsIceberg(*old);
  } else {
    base_ = io_.ReadMetadata(base_location_);
    metadata_ = *base_;
  }
  DescribeIcebergTable(metadata_, base_location_, table_);
}

void TableUpdate::Define(const Table& table, const DefinitionChange& change) {
  Table after = table;
  if (!base_) {  // The caller has not seen the properties that a new table gets by default.
    after.properties.insert(table_.properties.begin(), table_.properties.end());
    metadata_.schemas.clear();
    metadata_.specs.clear();
    metadata_.last_column_id = 0;
    metadata_.last_partition_id = Metadata().last_partition_id;
  }
  const auto state = [&] {
    return std::tuple(DefinitionIds(metadata_), metadata_.properties, metadata_.format_version,
                      table_.kind);
  };
  const auto old_state = state();
  Edit([before = table_, after, change](Metadata& metadata) {
    ApplyDefinition(before, after, change, metadata);
  });
  table_.kind = table.kind;
  if (state() == old_state) edits_.pop_back();
  DescribeIcebergTable(metadata_, base_location_, table_);
}

void TableUpdate::Edit(std::function<void(Metadata&)> edit) {
  edit(metadata_);
  edits_.push_back(std::move(edit));
}

Path TableUpdate::Folder(const char* property, std::string_view name) const {
  const std::optional<std::string> chosen = FindProperty(metadata_.properties, property);
  const Path folder = chosen ? io_.Resolve(*chosen) : io_.Resolve(metadata_.location) / name;
  // Until the commit, the Hive table's readers would take any file that is not hidden for rows.
  return replaces_hive_table_ ? folder / kConvertedFolder : folder;
}

Path TableUpdate::NewFile(std::string_view suffix) {
  const std::lock_guard lock(mutex_);
  if (!data_folder_) data_folder_ = transaction_.NewSwapFolder(Folder("write.data.path", "data"));
  return *data_folder_ / fmt::format("{:05}{}", file_count_++, suffix);
}

void TableUpdate::Sync(const std::vector<DataFile>& files) const {
  std::vector<Path> paths;
  paths.reserve(files.size());
  for (const DataFile& file : files) paths.push_back(io_.Resolve(file.path));
  SyncAll(io_.files(), paths);
}

SnapshotChange& TableUpdate::change() {
  if (metadata_.format_version != 2) {
    throw Error(
        {.place = ShownName(table_.name),
         .cause =
             fmt::format("writing Iceberg's format {} is not supported", metadata_.format_version),
         .fix = metadata_.format_version == 1
                    ? "if all its readers know format 2, SET TBLPROPERTIES ('format-version'='2')"
                    : "change its rows with the engine that made it"});
  }
  return change_ ? *change_ : change_.emplace();
}

void TableUpdate::AddFiles(std::vector<DataFile> files) {
  std::ranges::move(files, std::back_inserter(change().added));
}

void TableUpdate::DeleteRows(const std::string& data_file, const RowSet& positions) {
  if (positions.isEmpty()) return;
  const std::lock_guard lock(mutex_);
  deleted_rows_[data_file] |= positions;
}

void TableUpdate::OnCommit(std::function<void(const Metadata&)> call) {
  on_commit_.push_back(std::move(call));
}

std::optional<PutTable> TableUpdate::Plan() {
  const bool is_retry = std::exchange(has_planned_, true);
  if (is_retry) {
    Discarded();
    Rebase();
  } else {
    WritePositionDeletes(*this, std::exchange(deleted_rows_, {}));
    const Snapshot* read = metadata_.CurrentSnapshot();
    read_sequence_number_ = read != nullptr ? read->sequence_number : 0;
  }
  const bool has_snapshot = change_ && !change_->IsEmpty();
  if (base_ && edits_.empty() && !has_snapshot) return std::nullopt;

  Metadata& next = planned_.emplace(metadata_);
  next.last_updated_ms = std::max(NowMillis(), next.last_updated_ms + 1);
  for (const SnapshotLogEntry& entry : next.snapshot_log)
    next.last_updated_ms = std::max(next.last_updated_ms, entry.timestamp_ms + 1);
  next.properties[kCommitIdProperty] = transaction_.id();
  const Path folder = Folder("write.metadata.path", "metadata");
  io_.files().MakeFolders(folder);
  const WriteMetadataFile write = [&](const std::string& name, std::string_view bytes) {
    const Path& file = planned_files_.emplace_back(folder / name);
    // No upkeep would remove what a killed CREATE leaves, and it would keep the folder taken.
    if (!base_ && !is_retry) ListSwapFile(warehouse_.store(), transaction_.id(), file);
    io_.files().Append(file, bytes);
    return io_.Uri(file);
  };
  if (has_snapshot) AddSnapshot(io_, *change_, read_sequence_number_, write, next);
  if (has_snapshot && base_ && base_->current_schema_id != next.current_schema_id)
    next.snapshots.back().summary[kChangesSchemaProperty] = "true";
  LogBaseMetadata(next);
  PutTable put{.table = table_, .replaces = base_location_};
  DescribeIcebergTable(next, write(NextMetadataName(base_location_), ToJsonText(next)), put.table);

  std::vector<Path> unsynced = planned_files_;
  unsynced.push_back(folder);
  if (data_folder_) unsynced.push_back(*data_folder_);
  SyncAll(io_.files(), unsynced);
  return put;
}

void TableUpdate::LogBaseMetadata(Metadata& next) {
  std::vector<MetadataLogEntry>& log = next.metadata_log;
  if (base_) log.push_back({base_->last_updated_ms, base_location_});
  const std::int64_t kept =
      std::max<std::int64_t>(next.NumberProperty("write.metadata.previous-versions-max", 100), 1);
  const auto first_kept = log.end() - std::min(kept, std::ssize(log));
  superseded_.clear();
  if (IsTrueProperty(next.properties, kDeletesOldMetadata) &&
      !warehouse_.catalog().HoldsOnlyIceberg())
    superseded_.assign(log.begin(), first_kept);
  log.erase(log.begin(), first_kept);
}

void TableUpdate::Rebase() {
  const auto conflict = [&](const std::string& what) {
    return CommitConflict({.place = ShownName(table_.name),
                           .cause = "another program has " + what + " meanwhile",
                           .fix = "run it again"});
  };
  const std::optional<Table> present = warehouse_.catalog().FindTable(table_.name);
  const std::string location = present ? MetadataLocationOf(*present) : "";
  if (location == base_location_) return;  // The conflict was another table's.
  if (!base_) throw conflict("created the table");
  std::shared_ptr<const Metadata> newest = location.empty() ? nullptr : io_.ReadMetadata(location);
  if (!newest || newest->uuid != base_->uuid) throw conflict("dropped or renamed the table");
  if (DefinitionIds(*newest) != DefinitionIds(*base_) &&
      DefinitionIds(metadata_) != DefinitionIds(*base_))
    throw conflict("changed the table's columns or partitioning");
  try {
    if (change_) CheckMayFollow(io_, *change_, *base_, *newest);
  } catch (const CommitConflict& failure) {
    throw CommitConflict(failure.At(ShownName(table_.name)).text());
  }
  base_location_ = location;
  base_ = std::move(newest);
  metadata_ = *base_;
  for (const auto& edit : edits_) edit(metadata_);
}

void TableUpdate::Committed() {
  if (!planned_) return;
  try {
    for (const auto& call : on_commit_) call(*planned_);
    for (const MetadataLogEntry& old : superseded_) io_.files().Remove(io_.Resolve(old.file));
    // The server has written its own copy of the metadata file.
    if (warehouse_.catalog().HoldsOnlyIceberg()) io_.files().Remove(planned_files_.back());
  } catch (const Error&) {
    return;  // The commit stands, and what is left counts as an orphan.
  }
}

void TableUpdate::Discarded() {
  for (const Path& file : std::exchange(planned_files_, {})) io_.files().Remove(file);
  const Path folder = Folder("write.metadata.path", "metadata");
  if (!base_ && planned_ && io_.files().List(folder).empty()) io_.files().Remove(folder);
}

}  // namespace forage::iceberg
