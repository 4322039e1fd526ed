#include <fmt/format.h>
#include <parquet/file_reader.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/read/naming_file.h"
#include "iceberg/table/upkeep/compaction.h"
#include "iceberg/table/upkeep/garbage.h"
#include "iceberg/table/upkeep/iceberg_upkeep.h"
#include "iceberg/table/upkeep/retention.h"

// Three commits make an erasure final: one rewrites the files, one the manifests, and one forgets
// all earlier snapshots. Other writers may commit between them, and a rerun finishes a killed one.
namespace forage::iceberg {
namespace {

// A file without ids was adopted from a Hive table, and may hold anything.
bool HoldsOtherColumns(const FileIo& io, const TableSchema& schema, const DataFile& file) {
  const std::unique_ptr<InputFile> input = io.files().Open(io.Resolve(file.path));
  return NamingFile(file.path, FileFormat::kParquet, [&] {
    const std::shared_ptr<parquet::FileMetaData> footer = OpenParquetFile(*input)->metadata();
    for (int i = 0; i < footer->num_columns(); ++i) {
      const int id = footer->schema()->Column(i)->schema_node()->field_id();
      if (schema.FindField(id) == nullptr) return true;
    }
    return false;
  });
}

class Eraser {
 public:
  Eraser(Warehouse& warehouse, CompactRequest request)
      : warehouse_(warehouse), request_(std::move(request)) {
    request_.applies_all_deletes = true;
  }

  EraseSummary Run() {
    RewriteFiles();
    for (const FileInfo& file : files_.List(CurrentTable().location / "metadata"))
      outdated_metadata_.insert(file.path.Name());
    const std::optional<std::int64_t> clean_id = RewriteManifests();
    Transaction transaction = Begin();
    ForgetEarlierSnapshots(transaction, clean_id);
    DeleteOrphans();
    return summary_;
  }

 private:
  Transaction Begin() const {
    return {warehouse_.store(),
            {TableResource(request_.table)},
            {.description = "forage compact --erase " + name_}};
  }

  Table CurrentTable() const { return GetIcebergTable(warehouse_, request_.table); }

  Error Refusal(std::string cause, std::string fix) const {
    return Error({"cannot erase the old values of " + name_, std::move(cause), std::move(fix)});
  }

  void CheckNothingKeepsThem(const Metadata& metadata) const {
    if (!MayCollectGarbage(metadata.properties))
      throw Refusal("it has gc.enabled=false",
                    "if no other table uses its files, set that to true");
    for (const auto& [name, ref] : metadata.refs) {
      if (name == kMainBranch) continue;
      throw Refusal(
          fmt::format("the {} {} keeps them", ref.is_tag ? "tag" : "branch", Quoted(name)),
          ref.is_tag ? "remove it with ALTER TABLE ... DROP TAG" : "drop that branch in Spark");
    }
  }

  void RewriteFiles() {
    Transaction transaction = Begin();
    const Table table = CurrentTable();
    const TableUpdate& update = TableUpdate::Of(warehouse_, transaction, table);
    CheckNothingKeepsThem(update.metadata());
    GarbageCollector(warehouse_, table).CheckFolderIsNotShared();
    summary_.rewritten =
        CompactFiles(warehouse_, transaction, table, request_, [&](const DataFile& file) {
          return HoldsOtherColumns(update.io(), update.metadata().schema(), file);
        });
    if (const Snapshot* read = update.metadata().CurrentSnapshot()) read_id_ = read->id;
  }

  // Manifests still list the files that were removed, with their bounds. Returns the new snapshot.
  std::optional<std::int64_t> RewriteManifests() {
    if (!read_id_) return std::nullopt;
    Transaction transaction = Begin();
    TableUpdate& update = TableUpdate::Of(warehouse_, transaction, CurrentTable());
    SnapshotChange& change = update.change();
    change.basis = SnapshotChange::Basis::kFiles;
    change.is_rewrite = true;
    change.rewrites_manifests = true;
    std::optional<std::int64_t> id;
    update.OnCommit([&id](const Metadata& committed) { id = committed.CurrentSnapshot()->id; });
    transaction.Commit();
    return id;
  }

  void ForgetEarlierSnapshots(Transaction& transaction, std::optional<std::int64_t> clean_id) {
    Metadata earlier;
    TableUpdate& update = TableUpdate::Of(warehouse_, transaction, CurrentTable());
    update.OnCommit([&](const Metadata& committed) {
      for (const Metadata* each : {&std::as_const(earlier), &committed}) {
        for (const MetadataLogEntry& entry : each->metadata_log)
          outdated_metadata_.insert(update.io().Resolve(entry.file).Name());
      }
    });
    update.Edit([&](Metadata& metadata) {
      CheckNothingKeepsThem(metadata);
      CheckNotRolledBack(metadata);
      earlier = metadata;
      Expired expired;
      for (const Snapshot& snapshot : metadata.snapshots) expired.snapshots.insert(snapshot.id);
      for (const Snapshot* snapshot : Lineage(metadata, metadata.CurrentSnapshot())) {
        expired.snapshots.erase(snapshot->id);
        if (snapshot->id == clean_id) break;
      }
      RemoveSnapshots(expired, metadata);
      metadata.metadata_log.clear();
      summary_.snapshots_removed = std::ssize(expired.snapshots);
    });
    transaction.Commit();
    GarbageCollector garbage(warehouse_, CurrentTable());
    garbage.AddExpired(earlier);
    Collect(garbage);
  }

  // Since the files were read, each entry of the log must be a new snapshot.
  void CheckNotRolledBack(const Metadata& metadata) const {
    std::int64_t later_sequence_number = INT64_MAX;
    for (auto entry = metadata.snapshot_log.rbegin();
         read_id_ && entry != metadata.snapshot_log.rend(); ++entry) {
      const Snapshot* snapshot = metadata.FindSnapshot(entry->snapshot_id);
      if (snapshot == nullptr || snapshot->sequence_number >= later_sequence_number) break;
      if (snapshot->id == read_id_ && later_sequence_number != INT64_MAX) return;
      later_sequence_number = snapshot->sequence_number;
    }
    if (read_id_) throw Refusal("its history has changed meanwhile", "run the command again");
  }

  // The caller holds the table, so none of them is a running write of forage's.
  void DeleteOrphans() {
    GarbageCollector garbage(warehouse_, CurrentTable());
    garbage.GiveUpOldMetadata();
    garbage.AddOlderThan(INT64_MAX);
    const Path location = CurrentTable().location;
    for (const FileInfo& file : files_.ListDataFiles(location)) garbage.Add(file.path);
    const std::int64_t young_seconds = (NowMillis() - OrphanAgeMillis(garbage.metadata())) / 1000;
    for (const Path& file : garbage.Unreached()) {
      // A later one may be part of another engine's commit, and holds no old value.
      if (file.Parent() == location / "metadata" && !outdated_metadata_.contains(file.Name()))
        garbage.Spare(file);
      if (request_.force || IsCommitFolder(file.Parent()) || (location / "metadata").Contains(file))
        continue;
      const std::optional<FileInfo> info = files_.Stat(file);
      if (!info) continue;
      // A file that is being written stays empty until its first row group is full.
      if ((location / "data").Contains(file) ? info->modified_seconds < young_seconds
                                             : info->size_bytes == 0) {
        continue;
      }
      summary_.obstacles.push_back(
          fmt::format("{} is in no snapshot, and may be another program's or its unfinished "
                      "write; if nothing else is writing, --force deletes all such files",
                      Printable(file.ToString())));
      return;
    }
    Collect(garbage);
    RemoveEmptyFolders(location, FolderGuard(warehouse_, {request_.table}));
  }

  // The name of a partition's folder holds its values.
  void RemoveEmptyFolders(const Path& folder, const FolderGuard& guard) const {
    for (const FileInfo& entry : files_.List(folder)) {
      const std::string name = entry.path.Name();
      if (!entry.is_folder || IsControlName(name)) continue;
      if (guard.Real(entry.path) != guard.Real(folder) / name) continue;  // It is a link.
      RemoveEmptyFolders(entry.path, guard);
      if (files_.List(entry.path).empty() && guard.TablesHolding(entry.path).empty())
        files_.Remove(entry.path);
    }
  }

  void Collect(GarbageCollector& garbage) {
    const GarbageCollector::Outcome outcome = garbage.Collect();
    summary_.files_removed += outcome.deleted;
    for (const Path& file : outcome.not_ours) {
      if (!files_.Exists(file)) continue;
      summary_.obstacles.push_back(
          fmt::format("{} lies outside the table's folder or in another table's; remove it by hand",
                      Printable(file.ToString())));
    }
  }

  Warehouse& warehouse_;
  FileSystem& files_ = warehouse_.files();
  CompactRequest request_;
  const std::string name_ = ShownName(request_.table);
  std::optional<std::int64_t> read_id_;      // The snapshot whose files were rewritten.
  std::set<std::string> outdated_metadata_;  // Names of files that no later commit can use.
  EraseSummary summary_;
};

}  // namespace

EraseSummary Erase(Warehouse& warehouse, const CompactRequest& request) {
  return Eraser(warehouse, request).Run();
}

}  // namespace forage::iceberg
