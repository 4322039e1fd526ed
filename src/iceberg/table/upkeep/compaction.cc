#include "iceberg/table/upkeep/compaction.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "hiveql/syntax/parser.h"
#include "iceberg/table/scan/table_reader.h"
#include "iceberg/table/upkeep/compaction_plan.h"
#include "iceberg/table/write/data_writer.h"

namespace forage::iceberg {
namespace {

// Each holds a row group.
constexpr std::size_t kRewritingThreadsMax = 4;

// The files whose rows become one new file.
using Bin = std::vector<const FileTask*>;
constexpr std::int64_t kBinBytesMin = 1 << 20;

class Compactor {
 public:
  Compactor(Warehouse& warehouse, TableUpdate& update, const CompactRequest& request)
      : warehouse_(warehouse),
        update_(update),
        request_(request),
        scan_(PlanScan(io_, metadata_, metadata_.CurrentSnapshot())) {}

  CompactSummary Run(const std::function<bool(const DataFile&)>& demands) {
    update_.change();  // It refuses a format that we do not write.
    FileChoice choice = {.demands = demands};
    if (!request_.where.empty()) {
      choice.allows = [paths = MatchingFiles()](const DataFile& file) {
        return paths.contains(file.path);
      };
    }
    plan_ = PlanCompaction(io_, metadata_, scan_, request_, choice);
    summary_.partitions = std::ssize(plan_.partitions);
    ListRemovedFiles();
    if (removed_.empty()) return summary_;
    for (const PartitionRewrite& partition : plan_.partitions)
      summary_.files_written += CarryDeletes(partition) ? 1 : 0;
    const std::vector<std::vector<Bin>> rounds = PackRounds();
    if (request_.is_dry_run) {
      for (const std::vector<Bin>& bins : rounds) summary_.files_written += std::ssize(bins);
      return summary_;
    }
    SnapshotChange& change = update_.change();
    change.basis = SnapshotChange::Basis::kFiles;
    change.is_rewrite = true;
    change.removed = removed_;
    if (plan_.leaves_work) change.summary[kMoreToCompactProperty] = "true";
    if (!request_.progress_label.empty()) progress_.emplace(request_.progress_label, std::nullopt);
    for (const std::vector<Bin>& bins : rounds) WriteRound(bins);
    progress_.reset();
    update_.transaction().Commit();
    return summary_;
  }

 private:
  std::set<std::string> MatchingFiles() const {
    std::set<std::string> paths;
    try {
      const FileFilter filter(warehouse_.settings(), metadata_, metadata_.schema(),
                              hiveql::ParseExpressionText({.text = request_.where}));
      for (FileTask& task :
           PlanScan(io_, metadata_, metadata_.CurrentSnapshot(), {.filter = &filter}).tasks) {
        paths.insert(std::move(task.file.path));
      }
    } catch (const Error& error) {
      error.ThrowAt("--where");
    }
    return paths;
  }

  void Remove(const DataFile& file) {
    if (!removed_.insert(file.path).second) return;
    ++summary_.files_merged;
    summary_.bytes_merged += file.size_bytes;
  }

  void ListRemovedFiles() {
    for (const PartitionRewrite& partition : plan_.partitions) {
      for (const FileTask* task : partition.rewritten) Remove(task->file);
      for (const DataFile* file : partition.merged_deletes) Remove(*file);
    }
    if (!request_.is_gradual && metadata_.CurrentSnapshot() != nullptr) RemoveUnusedDeletes();
  }

  // Those that apply to none of the data files that stay.
  void RemoveUnusedDeletes() {
    std::set<std::string_view> used;
    for (const FileTask& task : scan_.tasks) {
      if (removed_.contains(task.file.path)) continue;
      for (const std::shared_ptr<const DeleteFile>& file : task.deletes) used.insert(file->path);
    }
    for (const ManifestFile& manifest : io_.ReadManifestList(*metadata_.CurrentSnapshot())) {
      if (!manifest.has_deletes) continue;
      io_.ReadManifest(manifest, metadata_, {}, [&](ManifestEntry&& entry) {
        if (!used.contains(entry.file.path)) Remove(entry.file);
      });
    }
  }

  // Each round has at most one bin of a partition. Sizes go by the old files, since the writer
  // cannot tell how well its rows will compress, and would make files that count as small again.
  std::vector<std::vector<Bin>> PackRounds() const {
    const std::int64_t full_bytes = std::max(SmallFileBytes(metadata_, request_), kBinBytesMin);
    std::vector<std::vector<Bin>> rounds;
    for (const PartitionRewrite& partition : plan_.partitions) {
      std::size_t round = 0;
      std::int64_t bytes = full_bytes;
      Bin* bin = nullptr;
      for (const FileTask* task : partition.tasks) {
        if (!partition.rewritten.contains(task)) continue;
        if (bytes >= full_bytes) {
          if (round == rounds.size()) rounds.emplace_back();
          bin = &rounds[round++].emplace_back();
          bytes = 0;
        }
        bin->push_back(task);
        bytes += task->file.size_bytes;
      }
    }
    return rounds;
  }

  void WriteRound(const std::vector<Bin>& bins) {
    // The bins of any number of earlier partitions may meet in one of today's.
    const bool cuts_files = std::ranges::any_of(
        bins, [&](const Bin& bin) { return HasOldSpec(metadata_, bin.front()->file); });
    // No two instants have the same wall-clock time in UTC.
    DataWriter output(update_, {.timezone = "UTC", .cuts_files = cuts_files});
    std::atomic<std::size_t> next = 0;
    const std::size_t threads = std::min({CoreCount(), kRewritingThreadsMax, bins.size()});
    ParallelFor(threads, threads, [&](std::size_t /*thread*/) {
      const std::unique_ptr<BatchWriter> writer = output.NewWriter();
      try {
        for (std::size_t i = next++; i < bins.size(); i = next++) {
          const TableReader reader = NewReader();
          for (const FileTask* task : bins[i]) CopyRows(reader, *task, *writer);
        }
      } catch (...) {
        next = bins.size();
        throw;
      }
    });
    std::vector<DataFile> files = output.Finish();
    const CommitSummary written = SummaryOf(files);
    if (written.rows != rows_read_.exchange(0))
      throw Changed(metadata_.location, "lose or add rows");
    summary_.files_written += written.files;
    summary_.bytes_written += written.bytes;
    update_.AddFiles(std::move(files));
  }

  // A reader remembers the deletes that it has read, so none lives long.
  TableReader NewReader() const { return {io_, metadata_, metadata_.schema(), "UTC"}; }

  // Returns whether any of the merged deletes are of files that stay.
  bool CarryDeletes(const PartitionRewrite& partition) const {
    const TableReader reader = NewReader();
    bool has_some = false;
    for (const FileTask* task : partition.tasks) {
      if (partition.rewritten.contains(task)) continue;
      FileTask kept = *task;
      std::erase_if(kept.deletes, [&](const std::shared_ptr<const DeleteFile>& file) {
        return !partition.merged_deletes.contains(file.get());
      });
      const RowSet deleted = reader.DeletedPositions(kept);
      update_.DeleteRows(task->file.path, deleted);
      has_some |= !deleted.isEmpty();
    }
    return has_some;
  }

  void CopyRows(const TableReader& reader, const FileTask& task, BatchWriter& writer) {
    const std::unique_ptr<BatchReader> rows =
        reader.Open(task, {.field_ids = FieldIdsOf(metadata_.schema())});
    while (const Batch batch = rows->Next()) {
      ThrowIfCancelled();
      writer.Write(batch, kUnnumberedRow);
      rows_read_ += batch->num_rows();
      if (progress_) progress_->AddRows(batch->num_rows());
    }
    if (reader.MetInvalidText()) throw Changed(task.file.path, "change text that is not UTF-8");
  }

  static Error Changed(const std::string& place, std::string_view what) {
    return Error({.place = place, .cause = fmt::format("a compaction would {}", what)});
  }

  Warehouse& warehouse_;
  TableUpdate& update_;
  const CompactRequest& request_;
  const FileIo& io_ = update_.io();
  const Metadata& metadata_ = update_.metadata();
  const ScanPlan scan_;
  CompactionPlan plan_;
  std::set<std::string> removed_;
  std::optional<Progress> progress_;
  std::atomic<std::int64_t> rows_read_ = 0;
  CompactSummary summary_;
};

}  // namespace

CompactSummary CompactFiles(Warehouse& warehouse, Transaction& transaction, const Table& table,
                            const CompactRequest& request,
                            const std::function<bool(const DataFile&)>& demands) {
  return Compactor(warehouse, TableUpdate::Of(warehouse, transaction, table), request).Run(demands);
}

}  // namespace forage::iceberg
