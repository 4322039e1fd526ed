#include <fmt/format.h>

#include <ctime>

#include "base/text.h"
#include "session/import_checks.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "session/whole_folders.h"
#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/partition_rows.h"

namespace forage {
namespace {

class TableImport {
 public:
  TableImport(SessionState& session, const hiveql::ImportTable& import)
      : session_(session),
        import_(import),
        exported_(ReadExport(session, import)),
        reference_(import.into
                       ? import.into->table
                       : hiveql::TableReference{.position = import.folder.position,
                                                .table = ToLower(exported_.table.name.table)}),
        name_(CheckedName()),
        transaction_(session.Begin({TableResource(name_), DatabaseResource(name_.database)})) {}

  void Run() {
    const std::optional<Table> existing = session_.catalog.FindTable(name_);
    if (existing) CheckMayImportInto(*existing, exported_.table, import_);
    table_ = existing ? *existing : NewTable();
    session_.catalog.CheckMayHold(table_);
    if (!table_.partition_columns.empty()) {
      if (!existing) transaction_.Change(PutTable{table_});
      AddPartitions();
      if (!existing) transaction_.MakeFolder(table_.location);
    } else {
      if (table_.kind != TableKind::kView) FillTable();
      transaction_.Change(PutTable{table_});
    }
    transaction_.Commit();
    session_.Report(fmt::format("Imported {} into {}{}", Counted(file_count_, "file"),
                                ShownName(name_),
                                is_in_place_ ? ", which reads them in place" : ""));
  }

 private:
  TableName CheckedName() const {
    CheckTableName(reference_.table);
    return session_.Resolve(reference_);
  }

  Table NewTable() const {
    const Database database = session_.GetDatabase({reference_.position, name_.database});
    Table table = exported_.table;
    table.name = name_;
    table.created_seconds = std::time(nullptr);
    if (table.kind != TableKind::kView) {
      if (import_.is_external) table.kind = TableKind::kExternal;
      if (!is_in_place_ || !table.partition_columns.empty()) {
        PlaceTable(session_.ForStores(), table,
                   import_.location ? ResolvePath(*import_.location)
                                    : NewTableLocation(session_.files, database, name_.table));
      }
    }
    CheckTableDefinition(table);
    return table;
  }

  void FillTable() {
    Partition source = PartitionsOrWhole(session_.warehouse, exported_.table).front();
    CheckReadsAlikeIn(session_, exported_.table, source, table_, table_.format);
    source.format = table_.format;
    source.bucketing = table_.bucketing;
    const Partition taken = Take(source, table_.location);
    if (copies_) copies_->Stage();
    table_.statistics.reset();
    if (table_.bucketing && !taken.bucketing)
      session_.output.Warn(SuspendBucketing(table_, "the export's files are not in those buckets"));
  }

  void AddPartitions() {
    const Path base = import_.location ? ResolvePath(*import_.location) : table_.location;
    std::vector<PartitionValues> values;
    values.reserve(exported_.partitions.size());
    const PartitionSpellings spellings(session_.catalog, table_);
    for (const Partition& source : exported_.partitions) {
      values.push_back(source.values);
      if (auto held = spellings.Of(source.values); held != source.values) values.push_back(held);
    }
    for (const Partition& held : session_.catalog.FindPartitions(name_, values)) {
      throw Error({.cause = fmt::format("{} already has the partition {}", ShownName(name_),
                                        PartitionName(table_.partition_columns, held.values)),
                   .fix = "drop that, or import the others one by one with PARTITION (...)"});
    }
    for (const Partition& source : exported_.partitions) {
      session_.catalog.CheckMayHoldPartition(table_, source.values);
      CheckReadsAlikeIn(session_, exported_.table, source, table_, source.format);
      const Path folder = base / PartitionName(table_.partition_columns, source.values);
      transaction_.Change(PutPartition{name_, Take(source, folder, base)});
    }
    if (copies_) copies_->Stage();
  }

  // Returns the partition as it will be. Unless it stays in place, its files go to `folder`.
  Partition Take(Partition partition, const Path& folder, const std::optional<Path>& base = {}) {
    CheckHoldsPlainFiles(session_.files, partition.location);
    const std::vector<FileInfo> files = session_.files.ListDataFiles(partition.location);
    // Hive makes no folder for a partition with no files.
    if (partition.statistics && partition.statistics->bytes > 0 && files.empty()) {
      throw Error({.place = partition.location.ToString(),
                   .cause = "the export had files here, and they are missing",
                   .fix = "copy the whole export again"});
    }
    file_count_ += std::ssize(files);
    partition.statistics.reset();
    CheckAdoptedBuckets(session_.warehouse, table_, partition);
    if (is_in_place_) return partition;
    if (!IsVacantFolder(session_.files, folder)) {
      throw Error({.cause = folder.ToString() + " already holds files",
                   .fix = "remove them, or import into another table or LOCATION"});
    }
    if (!copies_) copies_.emplace(session_, transaction_, session_.files, base.value_or(folder));
    copies_->Add(std::exchange(partition.location, folder), files, folder);
    return partition;
  }

  SessionState& session_;
  const hiveql::ImportTable& import_;
  const bool is_in_place_ = import_.is_external && !import_.location;
  const ExportedTable exported_;
  const hiveql::TableReference reference_;
  const TableName name_;
  Transaction transaction_;
  Table table_;
  std::optional<FolderCopies> copies_;
  std::int64_t file_count_ = 0;
};

}  // namespace

void Execute(SessionState& session, const hiveql::ImportTable& import) {
  TableImport(session, import).Run();
}

}  // namespace forage
