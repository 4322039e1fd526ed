#include "transfer/target/iceberg_target.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/quoting.h"
#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "iceberg/format/known_properties.h"
#include "iceberg/table/checkpoints/checkpoints.h"
#include "iceberg/table/checkpoints/revertible_properties.h"
#include "iceberg/table/write/data_writer.h"
#include "transfer/pump.h"
#include "transfer/table/schema_change.h"
#include "transfer/table/table_checkpoints.h"
#include "transfer/target/iceberg_rows.h"
#include "types/projection.h"

namespace forage {
namespace {

// Each holds a row group.
std::size_t ReadingThreads() { return std::min<std::size_t>(CoreCount(), 4); }

std::string ConditionOfPartition(const PartitionConstants& constants, const Schema& columns) {
  std::vector<std::string> tests;
  for (const auto& [name, text] : constants) {
    const HiveType& type = columns[*FindColumn(columns, name)].type;
    tests.push_back(QuoteName(name) +
                    (text ? fmt::format(" = CAST({} AS {})", HiveLiteral(*text), type.ToString())
                          : " IS NULL"));
  }
  return Join(tests, " AND ");
}

std::string NameOfPartition(const PartitionConstants& constants) {
  std::vector<std::string> levels;
  for (const auto& [name, text] : constants) levels.push_back(name + '=' + text.value_or("null"));
  return Join(levels, "/");
}

bool LosesIdentifier(const iceberg::TableSchema& schema, const TargetPlan& plan) {
  return std::ranges::any_of(schema.fields, [&](const iceberg::Field& field) {
    const auto rename = plan.renames.find(ToLower(field.name));
    return std::ranges::count(schema.identifier_field_ids, field.id) > 0 &&
           HasName(plan.unkeyed_columns,
                   rename == plan.renames.end() ? field.name : rename->second);
  });
}

iceberg::TableUpdate& BeginUpdate(Warehouse& warehouse, Transaction& transaction,
                                  const TargetPlan& plan) {
  const Table& table = plan.write.table;
  if (plan.existing) warehouse.catalog().CheckMayHold(table);
  const bool has_begun = transaction.FindSwap(table.name) != nullptr;
  const Table& start = plan.existing ? *plan.existing : table;
  iceberg::TableUpdate& update = iceberg::TableUpdate::Of(warehouse, transaction, start);
  if (has_begun) update.Restart(start);  // The import may have inferred other columns this time.
  iceberg::DefinitionChange change{.renames = plan.renames,
                                   .replaces_rows = !plan.keeps_rows || plan.converts_rows};
  if (!plan.existing || plan.is_recreated) {
    change.identifier = plan.identifier;
  } else if (LosesIdentifier(update.metadata().schema(), plan)) {
    change.identifier.emplace();
  }
  update.Define(table, change);
  return update;
}

class IcebergTarget : public TargetTable {
 public:
  IcebergTarget(Warehouse& warehouse, Transaction& transaction, TargetPlan plan)
      : TargetTable(warehouse, plan),
        plan_(std::move(plan)),
        update_(BeginUpdate(warehouse, transaction, plan_)),
        change_(update_.change()),
        writer_(update_, {.timezone = warehouse.settings().timezone}) {
    if (keeps_rows()) rows_.emplace(*this);
    // A row that another program adds meanwhile might be one that this import should replace.
    if (plan_.must_be_empty || plan_.write.replace == Replace::kListedPartitions) RelyOnRows();
  }

  Files ListFiles(const std::string& condition) override {
    if (!rows_) return {};
    RelyOnRows();
    return rows_->ListFiles(condition);
  }

  void ReadFiles(const Files& files, const std::vector<std::size_t>& columns,
                 const TakeRows& take) override {
    if (files.empty()) return;
    const std::unique_ptr<Source> source = rows_->Open(files, columns);
    ParallelFor(files.size(), ReadingThreads(), [&](std::size_t i) {
      const std::unique_ptr<BatchReader> reader = source->OpenSplit(i);
      for (Batch batch = reader->Next(); batch && take(batch, files[i]); batch = reader->Next())
        ThrowIfCancelled();
    });
  }

  void ReadReplacedRows(std::size_t file, Replacement& replacement,
                        const std::vector<std::size_t>& copied,
                        const std::function<void(const Batch&)>& take) override {
    const RowSet replaced = rows_->FindLostRows(file, replacement).lost;
    rows_->CheckMayCopy(file, copied, &replaced);
    const std::unique_ptr<Source> source = rows_->Open({file}, all_columns_, &replaced);
    const std::unique_ptr<BatchReader> reader = source->OpenSplit(0);
    while (const Batch batch = reader->Next()) take(batch);
    rows_->CheckTextWasValid();
  }

  Drift FindDrift(const Bookmark& bookmark) override {
    const std::optional<iceberg::SnapshotCheckpoint> stored = StoredBookmark();
    if (!stored || !HoldsAnyRow(warehouse(), before())) return {};
    return {stored->has_other_writes || bookmark.is_set_by_hand,
            stored->has_other_writes && !stored->was_edited && !bookmark.is_set_by_hand};
  }

  void CheckStorable(const arrow::RecordBatch& rows) const override {
    iceberg::CheckStorable(update_.metadata().schema(), rows, warehouse().settings().timezone);
  }

  std::unique_ptr<BatchWriter> NewWriter() override { return writer_.NewWriter(); }

  RemovedRows RemoveRows(const RowRemoval& removal) override {
    if (!rows_) return {};
    RemovedRows removed;
    Replacement* replacement = removal.replacement;
    Files losing = removal.lost.files;
    std::unique_ptr<Replacement> of_partition;
    if (removal.overwritten) {
      of_partition =
          ReplaceWhere(*this, ConditionOfPartition(*removal.overwritten, after().columns));
      replacement = of_partition.get();
      losing = replacement->FindLostRows().files;
      if (!losing.empty()) removed.partitions = {NameOfPartition(*removal.overwritten)};
    }
    if (removal.converts_all) {
      removed.files = ConvertAll(losing.empty() ? nullptr : replacement, removal);
    } else if (!losing.empty()) {
      DeleteRows(losing, *replacement);
      if (!removal.overwritten) removed.files = std::ssize(losing);
    }
    return removed;
  }

  void StageDefinition() override {}  // BeginUpdate() has.

  CommitSummary Stage() override {
    std::vector<iceberg::DataFile> files = writer_.Finish();
    CommitSummary written = iceberg::SummaryOf(files);
    if (plan_.write.replace == Replace::kWholeTable) {
      if (written.rows == 0 && plan_.write.refuses_to_empty &&
          HoldsAnyRow(warehouse(), *plan_.existing))
        throw EmptyOverwrite(after().name, "table");
      change_.removes_all = true;
      if (!plan_.write.keeps_bookmark)
        iceberg::ClearCheckpoint(update_, iceberg::kBookmarkCheckpoint);
    }
    update_.AddFiles(std::move(files));
    KeepFormerSourceColumns();
    is_staged_ = true;
    return written;
  }

  bool StageBookmark(const std::optional<Bookmark>& old,
                     std::optional<Checkpoint> reached) override {
    if (!reached) return false;
    const std::optional<iceberg::SnapshotCheckpoint> stored = StoredBookmark();
    if (old && stored && !reached->has_moved && !stored->has_other_writes && !is_staged_)
      return false;
    StageInSnapshot(update_, CheckpointKind::kBookmark, *reached);
    return true;
  }

 private:
  void RelyOnRows() { change_.basis = iceberg::SnapshotChange::Basis::kRows; }

  // After a rollback, the next import must follow the source's columns again.
  void KeepFormerSourceColumns() {
    if (!plan_.existing) return;
    const auto former = FindProperty(plan_.existing->properties, kSourceColumnsProperty);
    if (former && former != FindProperty(after().properties, kSourceColumnsProperty))
      iceberg::KeepFormerProperty(update_, kSourceColumnsProperty, *former);
  }

  std::optional<iceberg::SnapshotCheckpoint> StoredBookmark() const {
    return iceberg::FindCheckpoint(update_.io(), update_.metadata(), iceberg::kBookmarkCheckpoint);
  }

  void DeleteRows(const Files& files, Replacement& replacement) {
    std::mutex mutex;
    ParallelFor(files.size(), ReadingThreads(), [&](std::size_t i) {
      const IcebergRows::Split split = rows_->FindLostRows(files[i], replacement);
      const std::string& path = rows_->task(files[i]).file.path;
      if (split.has_survivors) return update_.DeleteRows(path, split.lost);
      const std::lock_guard lock(mutex);
      change_.removed.insert(path);
    });
  }

  // Returns the number of the old files. `replacement` is null if all rows stay.
  std::int64_t ConvertAll(Replacement* replacement, const RowRemoval& removal) {
    const Files files = ListFiles("");
    ParallelFor(files.size(), ReadingThreads(),
                [&](std::size_t i) { rows_->CheckMayCopy(files[i], all_columns_, nullptr); });
    const auto convert = [&](Batch batch, std::int64_t) {
      if (replacement != nullptr) {
        batch = KeepRows(batch,
                         replacement->Survivors(ColumnsAt(batch, replacement->deciding_columns())));
      }
      return removal.complete ? removal.complete(batch) : batch;
    };
    Pump(*rows_->Open(files, all_columns_), writer_,
         {.transform = convert, .progress_label = removal.progress_label});
    rows_->CheckTextWasValid();
    change_.removes_all = !files.empty();
    return std::ssize(files);
  }

  const TargetPlan plan_;
  const std::vector<std::size_t> all_columns_ = AllPositions(after().columns.size());
  iceberg::TableUpdate& update_;
  iceberg::SnapshotChange& change_;
  iceberg::DataWriter writer_;
  std::optional<IcebergRows> rows_;  // Empty if none stay.
  bool is_staged_ = false;
};

}  // namespace

bool HasMoreRowsThanDeletes(Warehouse& warehouse, const Table& table) {
  const auto metadata = iceberg::FileIoOf(warehouse.files(), warehouse.catalog())
                            .ReadMetadata(MetadataLocationOf(table));
  const iceberg::Snapshot* snapshot = metadata->CurrentSnapshot();
  if (snapshot == nullptr) return false;
  const auto total = std::bind_front(iceberg::SummaryNumber, std::cref(*snapshot));
  const std::optional<std::int64_t> deleted = total("total-position-deletes");
  return deleted && total("total-equality-deletes") == 0 && total("total-records") > deleted;
}

std::unique_ptr<TargetTable> OpenIcebergTarget(Warehouse& warehouse, Transaction& transaction,
                                               TargetPlan plan) {
  return std::make_unique<IcebergTarget>(warehouse, transaction, std::move(plan));
}

}  // namespace forage
