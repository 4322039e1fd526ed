#include "warehouse/native/row_changes.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "base/parallel.h"
#include "base/text.h"
#include "formats/read/text_repair.h"
#include "types/column_builder.h"
#include "types/column_view.h"
#include "types/value_parse.h"
#include "types/writer_pool.h"
#include "warehouse/partition_rows.h"
#include "warehouse/restore.h"
#include "warehouse/rewrite/hidden_values.h"
#include "warehouse/rewrite/rewrite.h"

namespace forage {
namespace {

// Whether a partition column shows all that its folder's name says.
bool ShowsFolderValue(const HiveType& type, const std::string& text) {
  if (text == kDefaultPartitionValue && !type.IsText()) return true;
  ColumnBuilder builder(type);
  if (!AppendParsed(text, builder)) return false;
  if (!type.IsText()) return true;
  const auto shown = builder.Finish();
  return Trim(ColumnView(type, *shown).Bytes(0)) == Trim(text);
}

TableWrite WithListedFiles(TableWrite write) {
  write.replace = Replace::kListedPartitions;
  write.read_partitions.clear();
  return write;
}

class RewritingWrite : public StoreWrite {
 public:
  RewritingWrite(const StoreContext& context, Transaction& transaction, TableWrite write)
      : transaction_(transaction),
        table_{context.warehouse, write.table, write.table,
               write.table.partition_columns.empty()
                   ? PartitionsOrWhole(context.warehouse, write.table)
                   : write.read_partitions},
        progress_label_(context.shows_progress ? ShownName(write.table.name) : ""),
        sink_(context.warehouse, transaction, WithListedFiles(std::move(write))) {
    for (HeldFile& file : ListHeldFiles(table_)) {
      std::string name = file.info.path.ToString();
      listed_.emplace(std::move(name), std::move(file));
    }
  }

  std::unique_ptr<BatchWriter> NewWriter() override { return sink_.NewWriter(); }

  void RemoveRows(const std::string& file, const RowSet& positions) override {
    const std::lock_guard lock(mutex_);
    removed_[Find(file).info.path.ToString()] |= positions;
  }

  void UpdateRows(const std::string& file, const RowSet& positions,
                  const std::vector<std::size_t>& columns, const CompleteRows& complete) override {
    const HeldFile& held = Find(file);
    FileRows rows(positions.maximum() + 1);
    for (const std::uint64_t position : positions) rows[position] = true;
    CheckAllDeclared(table_, held, &rows);
    CheckReadExactly(table_, held, columns, &rows);
    for (const std::size_t column : columns) {
      if (column >= table_.before.columns.size()) {
        CheckFolderValue(held, column - table_.before.columns.size());
      }
    }
    if (!complete) return;
    HeldRows stored(table_, {held}, columns);
    stored.ReadChosen(rows, [&](const Batch& batch) {
      if (HoldsReplacementCharacter(*batch)) stored.CheckTextWasValid();
      update_writers_.Write(complete(batch));
    });
  }

  std::optional<std::int64_t> RemoveAllRows() override {
    std::vector<std::vector<HeldFile>> files(table_.partitions.size());
    for (const auto& [name, file] : listed_) files[file.partition].push_back(file);
    std::vector<std::int64_t> counts(files.size());
    ParallelFor(files.size(), CoreCount(),
                [&](std::size_t i) { counts[i] = CountPartition(i, files[i]); });
    for (std::size_t i = 0; i < files.size(); ++i) {
      // Statistics are kept by partition, so its first file stands for all of its rows.
      for (const HeldFile& file : files[i]) {
        rewrite_.dropped_files.emplace_back(file, &file == files[i].data() ? counts[i] : 0);
      }
    }
    return std::reduce(counts.begin(), counts.end());
  }

  void Stage() override {
    for (const auto& [name, positions] : removed_) {
      // A file that two partitions hold is given twice, and refused.
      for (auto [entry, end] = listed_.equal_range(name); entry != end; ++entry) {
        rewrite_.removal.files.push_back(entry->second);
      }
    }
    rewrite_.survivors = [this](const HeldFile& file) {
      return SurvivorsWithout(table_, file, removed_.at(file.info.path.ToString()));
    };
    rewrite_.progress_label = progress_label_;
    const std::int64_t replaced = RewriteFiles(table_, rewrite_, transaction_, sink_).files;
    summary_.written = sink_.Stage();
    if (replaced == 0) return;
    transaction_.LabelTrash(kRewriteLabel);
    summary_.details = ", replacing " + Counted(replaced, "file");
  }

  WriteSummary Summary() const override { return summary_; }

 private:
  const HeldFile& Find(const std::string& name) const {
    const auto found = listed_.find(name);
    if (found != listed_.end()) return found->second;
    if (name.find(kReplacementCharacter) == std::string::npos) throw ChangedMeanwhile(name);
    throw Error({.place = name, .cause = "this file's path is not UTF-8", .fix = "rename it"});
  }

  std::int64_t CountPartition(std::size_t index, const std::vector<HeldFile>& files) const {
    const Partition& partition = table_.partitions[index];
    const FolderContents contents =
        InspectFolder(table_.warehouse.files(), partition.location, partition.statistics);
    if (contents.rows) return *contents.rows;
    std::int64_t rows = 0;
    for (const HeldFile& file : files) rows += CountRows(table_, file);
    return rows;
  }

  void CheckFolderValue(const HeldFile& file, std::size_t key) const {
    const Column& column = table_.before.partition_columns[key];
    const std::string& text = table_.partitions[file.partition].values[key];
    if (ShowsFolderValue(column.type, text)) return;
    throw Error({.place = file.info.path.ToString(),
                 .cause = fmt::format("its updated rows would leave the partition {}={}, since the "
                                      "type {} does not hold that value",
                                      column.name, Printable(text), column.type.ToString()),
                 .fix = "set that column too, or rename the partition"});
  }

  Transaction& transaction_;
  const ChangingTable table_;
  const std::string progress_label_;
  TableSink sink_;
  WriterPool update_writers_{sink_};
  std::multimap<std::string, HeldFile> listed_;  // By INPUT__FILE__NAME.
  std::mutex mutex_;
  std::map<std::string, RowSet> removed_;
  Rewrite rewrite_;
  WriteSummary summary_;
};

}  // namespace

std::unique_ptr<StoreWrite> OpenRowChanges(const StoreContext& context, Transaction& transaction,
                                           TableWrite write) {
  return std::make_unique<RewritingWrite>(context, transaction, std::move(write));
}

}  // namespace forage
