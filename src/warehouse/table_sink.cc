#include "warehouse/table_sink.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "formats/format_table.h"
#include "formats/read/file_reader.h"
#include "formats/text/text_encoder.h"
#include "formats/text/text_layout.h"
#include "types/value_format.h"
#include "warehouse/buckets/bucket_write.h"
#include "warehouse/partition_folder.h"
#include "warehouse/partition_rows.h"
#include "warehouse/partition_spelling.h"
#include "warehouse/publish_plan.h"
#include "warehouse/row_router.h"
#include "warehouse/table_files.h"
#include "warehouse/time_encoding.h"

namespace forage {
namespace {

// Syncs wait on the disk, which serves many at once.
constexpr std::size_t kSyncThreads = 16;

std::string PartitionValueText(const ColumnView& column, std::int64_t row) {
  if (column.IsNull(row)) return std::string(kDefaultPartitionValue);
  std::string text = ScalarText(column, row);
  if (column.kind() == TypeKind::kDecimal) text = WithoutTrailingZeros(text);  // As Hive names it.
  return text.empty() ? std::string(kDefaultPartitionValue) : text;
}

}  // namespace

class TableSink::State {
 public:
  State(Warehouse& warehouse, Transaction& transaction, TableWrite write)
      : transaction(transaction),
        warehouse_(warehouse),
        write_(std::move(write)),
        table_(write_.table),
        context_{warehouse.files(), table_.format.Kind(), table_.columns,
                 PropertiesForWriting(warehouse, table_),
                 DataFileSuffix(table_.format, write_.codec_suffix)} {
    context_.properties.merge(write_.writer_settings);
    if (MayTurnOnEscaping()) context_.escaping_trial = std::make_unique<EscapingTrial>();
    CheckWritable();
    buckets_ = BucketWrite::Start(warehouse, write_, context_, notes_);
    if (const BlockFormat* blocks = BlocksOf(table_.format)) {
      context_.block_writer = blocks->new_writer(
          {table_.format, context_.properties, table_.columns}, write_.codec_suffix);
    }
    staged_root_ = transaction.NewStagingFolder(table_.location);
    scratch_folder_ = transaction.NewStagingFolder(table_.location);
    if (write_.static_partition.size() == table_.partition_columns.size()) {
      FindPartition({}, 0);
    } else {
      spellings_.emplace(warehouse.catalog(), table_);
    }
  }

  std::unique_ptr<BatchWriter> NewWriter() {
    return routers_.NewWriter(
        context_, NewEncoder(),
        Schema(table_.partition_columns.begin() + std::ssize(write_.static_partition),
               table_.partition_columns.end()),
        std::bind_front(&State::FindPartition, this), buckets_ ? buckets_->NewIntake() : nullptr);
  }

  void ReplacePartition(const std::vector<std::string>& values) {
    write_.listed_partitions.insert(values);
  }

  void ReplaceFile(const std::vector<std::string>& partition, FileSwap swap) {
    write_.swapped_files[partition].push_back(std::move(swap));
  }

  CommitSummary Stage() {
    CommitSummary summary = {.notes = notes_};
    if (context_.escaping_trial && context_.escaping_trial->first_need) {
      if (!SuppliesAllRows()) {
        if (!OldRowsSurviveEscaping()) throw Error(*context_.escaping_trial->first_need);
        write_.redefines_partitions = true;
      }
      TurnOnEscaping(table_.format.serde_properties);
      const ErrorText& need = context_.escaping_trial->first_need->text();
      summary.notes.push_back(fmt::format("Turned on Hive's escaping for {}: in {}, {}.",
                                          table_.name.ToString(), need.place, need.cause));
    }
    const StagedTable staged = buckets_ ? FinishBuckets(summary.notes) : FinishFiles();
    for (const auto& [values, files] : staged) {
      summary.rows += files.statistics.rows;
      summary.files += files.statistics.files;
      summary.bytes += files.statistics.bytes;
      summary.partitions += !values.empty() && partitions_.contains(values) ? 1 : 0;
    }
    if (summary.rows == 0 && write_.refuses_to_empty && HoldsData(warehouse_, table_)) {
      throw Error({.place = table_.name.ToString(),
                   .cause = "the source has no rows, so overwriting would empty the table",
                   .fix = "add --force if that is meant"});
    }
    SyncFiles(staged);
    PlanPublication(warehouse_, transaction, write_, staged_root_, staged);
    return summary;
  }

  std::vector<std::vector<std::string>> WrittenPartitions() const {
    std::vector<std::vector<std::string>> written;
    written.reserve(partitions_.size());
    for (const auto& entry : partitions_) written.push_back(entry.first);
    return written;
  }

  Transaction& transaction;

 private:
  std::unique_ptr<RowEncoder> NewEncoder() const {
    return NewTableEncoder(table_.format, context_.columns, context_.properties,
                           {context_.escaping_trial.get(), write_.refuses_null_lookalikes});
  }

  // Finds what would stop the write before any row is read.
  void CheckWritable() const {
    if (table_.kind == TableKind::kView) {
      throw Error({.place = table_.name.ToString(), .cause = "a view cannot be written to"});
    }
    if (table_.columns.empty()) {
      throw Error({.place = table_.name.ToString(),
                   .cause = "a table needs a column that is not a partition column"});
    }
    if (!write_.is_plain_folder) warehouse_.catalog().CheckMayHold(table_);
    NewEncoder();
    if (context_.IsColumnar()) context_.NewColumnarWriter(Path());  // It writes nothing yet.
  }

  bool MayTurnOnEscaping() const {
    return SpecOf(context_.format).is_delimited && table_.kind == TableKind::kManaged &&
           !write_.is_plain_folder && !write_.shares_table && CanTryEscaping(context_.properties) &&
           (write_.replace != Replace::kNothing || !HoldsData(warehouse_, table_));
  }

  bool SuppliesAllRows() const {
    const bool is_listed = write_.replace == Replace::kListedPartitions;
    if (!is_listed && write_.replace != Replace::kWrittenPartitions) return true;
    if (is_listed && table_.partition_columns.empty()) {
      return !write_.listed_partitions.empty() || !HoldsData(warehouse_, table_);
    }
    return std::ranges::all_of(
        warehouse_.catalog().ListPartitions(table_.name), [&](const Partition& old) {
          return (is_listed ? write_.listed_partitions.contains(old.values)
                            : partitions_.contains(old.values)) ||
                 InspectFolder(context_.files, old.location, std::nullopt).bytes == 0;
        });
  }

  bool OldRowsSurviveEscaping() const {
    if (write_.replace != Replace::kListedPartitions) return false;
    const Table before = warehouse_.catalog().GetTable(table_.name);
    return std::ranges::all_of(PartitionsOrWhole(warehouse_, before), [&](const Partition& old) {
      Partition escaped = old;
      TurnOnEscaping(escaped.format.serde_properties);
      return write_.listed_partitions.contains(old.values) ||
             (old.format == before.format && ReadsAlike(warehouse_, before, old, escaped));
    });
  }

  StagedPartition* FindPartition(const std::vector<ColumnView>& keys, std::int64_t row) {
    std::vector<std::string> values = write_.static_partition;
    for (const ColumnView& column : keys) values.push_back(PartitionValueText(column, row));
    if (spellings_) values = spellings_->Of(std::move(values));
    const std::lock_guard lock(mutex_);
    if (const auto known = partitions_.find(values); known != partitions_.end()) {
      return known->second.get();
    }
    RowRouters::CheckRoomForPartition(partitions_.size());
    if (!values.empty()) warehouse_.catalog().CheckMayHoldPartition(table_, values);
    const Path scratch = scratch_folder_ / std::to_string(partitions_.size());
    return (partitions_[values] = StagedPartition::New(context_, MakeStagedFolder(values), scratch))
        .get();
  }

  Path MakeStagedFolder(const std::vector<std::string>& values) {
    Path folder = staged_root_;
    for (std::size_t level = 0; level < values.size(); ++level) {
      folder = folder / PartitionFolderName(table_.partition_columns[level], values[level]);
      if (staged_folders_.insert(folder).second) context_.files.MakeFolder(folder);
    }
    return folder;
  }

  StagedTable FinishBuckets(std::vector<std::string>& notes) {
    StagedTable staged;
    for (const auto& [values, partition] : partitions_) staged[values].folder = partition->folder();
    buckets_->Finish(staged, scratch_folder_, std::bind_front(&State::MakeStagedFolder, this),
                     notes);
    return staged;
  }

  StagedTable FinishFiles() {
    StagedTable staged;
    std::vector<StagedPartition*> partitions;
    std::vector<Statistics*> statistics;
    for (const auto& [values, partition] : partitions_) {
      StagedFiles& files = staged[values] = {.folder = partition->folder()};
      partitions.push_back(partition.get());
      statistics.push_back(&files.statistics);
    }
    const std::vector<std::int64_t> rows = routers_.Finish(partitions);
    // On a cluster this sends each partition's last bytes, and mostly waits.
    ParallelFor(rows.size(), context_.files.IsOnMachine(staged_root_) ? 1 : kSyncThreads / 2,
                [&](std::size_t i) {
                  ThrowIfCancelled();
                  *statistics[i] = {
                      rows[i], static_cast<std::int64_t>(partitions[i]->file_count()),
                      InspectFolder(context_.files, partitions[i]->folder(), std::nullopt).bytes};
                });
    return staged;
  }

  void SyncFiles(const StagedTable& staged) {
    std::vector<Path> paths;
    for (const auto& [values, files] : staged) {
      for (std::int64_t i = 0; i < files.statistics.files; ++i) {
        paths.push_back(files.folder / DataFileName(files.NumberOf(i), context_.suffix));
      }
    }
    paths.insert(paths.end(), staged_folders_.begin(), staged_folders_.end());
    paths.push_back(staged_root_);
    ParallelFor(paths.size(), kSyncThreads, [&](std::size_t index) {
      ThrowIfCancelled();
      context_.files.Sync(paths[index]);
    });
  }

  Warehouse& warehouse_;
  TableWrite write_;
  Table& table_;
  StagingContext context_;
  Path staged_root_;
  Path scratch_folder_;
  std::optional<PartitionSpellings> spellings_;  // For dynamic partitions.
  std::vector<std::string> notes_;
  std::unique_ptr<BucketWrite> buckets_;  // Null for a table that has none.

  std::mutex mutex_;  // Guards the two below while rows arrive.
  std::map<std::vector<std::string>, std::unique_ptr<StagedPartition>> partitions_;
  std::set<Path> staged_folders_;
  RowRouters routers_;
};

TableSink::TableSink(Warehouse& warehouse, Transaction& transaction, TableWrite write)
    : state_(std::make_unique<State>(warehouse, transaction, std::move(write))) {}

TableSink::~TableSink() = default;

std::unique_ptr<BatchWriter> TableSink::NewWriter() { return state_->NewWriter(); }

void TableSink::ReplacePartition(const std::vector<std::string>& values) {
  state_->ReplacePartition(values);
}

void TableSink::ReplaceFile(const std::vector<std::string>& partition, FileSwap swap) {
  state_->ReplaceFile(partition, std::move(swap));
}

CommitSummary TableSink::Stage() { return state_->Stage(); }

std::vector<std::vector<std::string>> TableSink::WrittenPartitions() const {
  return state_->WrittenPartitions();
}

CommitSummary TableSink::Commit() {
  CommitSummary summary = Stage();
  state_->transaction.Commit();
  return summary;
}

}  // namespace forage
