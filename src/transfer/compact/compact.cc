#include "transfer/compact/compact.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"
#include "transfer/compact/chosen_partitions.h"
#include "transfer/compact/merge_plan.h"
#include "types/row_digest.h"
#include "warehouse/buckets/bucket_files.h"
#include "warehouse/buckets/rebucket.h"
#include "warehouse/folder_guard.h"
#include "warehouse/publish_plan.h"
#include "warehouse/restore.h"
#include "warehouse/staged_partition.h"
#include "warehouse/table_files.h"
#include "warehouse/table_store.h"

namespace forage {
namespace {

// Each holds a row group.
constexpr std::size_t kMergingThreadsMax = 4;
constexpr std::size_t kCompactNotesMax = 10;

void CheckMayCompact(const Table& table) {
  const auto refuse = [&](std::string cause) {
    throw Error({.place = "cannot compact " + ShownName(table.name), .cause = std::move(cause)});
  };
  if (table.kind == TableKind::kView) refuse("it is a view");
  CheckSupported(table, NativeOperation::kCompact);
  if (table.properties.contains(kStorageHandlerProperty))
    refuse("a storage handler keeps its rows");
}

struct MergeJob {
  const FolderMerges& folder;
  const MergeGroup& sources;
  Path staged;
  std::int64_t staged_bytes = 0;
  bool reads_alike = false;
};

class Compaction {
 public:
  Compaction(Warehouse& warehouse, const CompactRequest& request)
      : warehouse_(warehouse),
        request_(request),
        transaction_(warehouse.store(), {TableResource(request.table)},
                     {.description = "forage compact " + ShownName(request.table)}),
        table_(warehouse.catalog().GetTable(request.table)) {
    CheckMayCompact(table_);
  }

  CompactSummary Run() {
    PlanFolders();
    PlanJobs();
    if (!request_.is_dry_run && !jobs_.empty()) {
      if (!request_.progress_label.empty())
        progress_.emplace(request_.progress_label, std::nullopt);
      ParallelFor(jobs_.size(), std::min(CoreCount(), kMergingThreadsMax),
                  [&](std::size_t index) { Merge(jobs_[index]); });
      progress_.reset();
      // Last, since a writer that takes no lock may have been at work all the while.
      for (const FolderMerges& folder : folders_) CheckUntouched(folder);
    }
    for (std::span<const MergeJob> rest = jobs_; !rest.empty();) {
      const std::size_t count = rest.front().folder.groups.size();
      Publish(rest.first(count));
      rest = rest.subspan(count);
    }
    if (!MergeSortedBuckets()) transaction_.SkipTrash();
    if (!request_.is_dry_run && summary_.partitions > 0) transaction_.Commit();
    if (note_count_ > kCompactNotesMax) {
      summary_.notes.push_back(fmt::format("Left alone {} more.", note_count_ - kCompactNotesMax));
    }
    return summary_;
  }

 private:
  void Note(const std::string& what_and_why) {
    if (++note_count_ <= kCompactNotesMax) {
      summary_.notes.push_back(fmt::format("Left alone {}.", Printable(what_and_why)));
    }
  }

  // The cheap tests come first: a writer may ask after each commit, and be refused each time.
  void PlanFolders() {
    const std::optional<std::string> table_log = FileLogIn(files_, table_.location);
    for (Partition& partition : ChosenPartitions(warehouse_, table_, request_)) {
      FolderMerges folder = ListSmallFiles(files_, std::move(partition), request_);
      const Path& location = folder.partition.location;
      if (folder.small_files.empty()) continue;
      if (const auto log = table_log ? table_log : FileLogIn(files_, location)) {
        Note(fmt::format("{}: {} lists its files", location.ToString(), *log));
      } else if (!request_.force && table_.kind == TableKind::kExternal) {
        AskForForce(location, "the table is external");
      } else if (!request_.force && !table_.location.Contains(location)) {
        AskForForce(location, "it lies outside the table's folder");
      } else {
        for (const std::string& note : GroupSmallFiles(warehouse_, table_, request_, folder)) {
          Note(note);
        }
        if (!folder.groups.empty()) folders_.push_back(std::move(folder));
      }
    }
    if (folders_.empty()) return;
    const FolderGuard guard(warehouse_, {table_.name});
    std::set<Path> seen;  // Two partitions may share a folder.
    std::erase_if(folders_, [&](const FolderMerges& folder) {
      const Path& location = folder.partition.location;
      if (!request_.force && guard.OverlapsAnotherTable(location)) {
        AskForForce(location, "another table uses it too");
        return true;
      }
      guard.CheckMayEmpty(location);
      return !seen.insert(guard.Real(location)).second;
    });
  }

  void AskForForce(const Path& folder, std::string_view doubt) {
    summary_.needs_force = true;
    Note(fmt::format("{}: {}; 'forage compact --force' merges it", folder.ToString(), doubt));
  }

  void PlanJobs() {
    for (const FolderMerges& folder : folders_) {
      if (HasSortedBuckets(folder)) continue;
      const Path& location = folder.partition.location;
      const Path staging =
          request_.is_dry_run
              ? Path()
              : transaction_.NewStagingFolder(table_.location.Contains(location) ? table_.location
                                                                                 : location);
      std::size_t number = HighestFileNumber(folder.listing) + 1;
      BucketFileNames bucket_names(location, folder.listing);
      for (const MergeGroup& sources : folder.groups) {
        const std::string suffix = MergedSuffix(sources);
        const std::string name =
            folder.partition.bucketing
                ? bucket_names
                      .Next(BucketOfFile(location, sources.front().path, INT32_MAX).value(), suffix)
                      .Name()
                : DataFileName(number++, suffix);
        jobs_.push_back({folder, sources, staging / name});
      }
    }
  }

  static bool HasSortedBuckets(const FolderMerges& folder) {
    return folder.partition.bucketing && !folder.partition.bucketing->sorted_by.empty();
  }

  // Joining their files would break the order, so the rows are written anew, and the old files go
  // to the trash. Returns whether there were any.
  bool MergeSortedBuckets() {
    const std::int64_t partitions = summary_.partitions;
    for (const FolderMerges& folder : folders_) {
      if (!HasSortedBuckets(folder)) continue;
      std::vector<FileInfo> sources;
      for (const MergeGroup& group : folder.groups)
        sources.insert(sources.end(), group.begin(), group.end());
      Rebucketing done = {{.files = std::ssize(folder.groups)}};
      if (folder.partition.format != table_.format ||
          static_cast<const Schema&>(folder.partition.columns) != table_.columns) {
        done.obstacle = "its buckets are sorted, and it has an older definition than the table";
      } else if (!request_.is_dry_run) {
        done = RewriteInBuckets(warehouse_, transaction_, table_, folder.partition, sources,
                                Replace::kListedPartitions);
      }
      if (!done.obstacle.empty()) {
        Note(fmt::format("{}: {}", folder.partition.location.ToString(), done.obstacle));
        continue;
      }
      ++summary_.partitions;
      summary_.files_merged += std::ssize(sources);
      summary_.files_written += done.written.files;
      summary_.bytes_written += done.written.bytes;
      for (const FileInfo& source : sources) summary_.bytes_merged += source.size_bytes;
      transaction_.LabelTrash(kRewriteLabel);
    }
    return summary_.partitions > partitions;
  }

  // The old files go to no trash, so the new one is read back first.
  void Merge(MergeJob& job) {
    const std::shared_ptr<const FileLayout>& layout = job.folder.layout;
    FileMerger::New(files_, *layout)->Merge(job.sources, job.staged);
    Digest before;
    Digest after;
    for (const FileInfo& source : job.sources) DigestFile(layout, source.path, before);
    const std::int64_t rows = DigestFile(layout, job.staged, after);
    job.reads_alike = before == after;
    files_.Sync(job.staged);
    files_.Sync(job.staged.Parent());
    job.staged_bytes = files_.Stat(job.staged).value().size_bytes;
    if (progress_) progress_->AddRows(rows);
  }

  // Adds the rows in their order, and returns their number.
  std::int64_t DigestFile(const std::shared_ptr<const FileLayout>& layout, const Path& file,
                          Digest& digest) const {
    constexpr std::uint64_t kOddMixer = 0x9E3779B97F4A7C15;
    FileRead read = {.layout = layout, .path = file};
    for (const Column& column : layout->columns)
      read.columns.push_back({read.columns.size(), column});
    const std::unique_ptr<BatchReader> reader = OpenFileReader(files_, read);
    std::int64_t rows = 0;
    while (const Batch batch = reader->Next()) {
      for (const Digest& row :
           DigestRows(ViewColumns(layout->columns, *batch), batch->num_rows())) {
        digest = {digest.high * kOddMixer + row.high, digest.low + row.low};
      }
      rows += batch->num_rows();
    }
    return rows;
  }

  void CheckUntouched(const FolderMerges& folder) const {
    const std::vector<FileInfo> listing = files_.List(folder.partition.location);
    for (const MergeGroup& sources : folder.groups) {
      for (const FileInfo& source : sources) {
        const auto now = std::ranges::lower_bound(listing, source.path, {}, &FileInfo::path);
        if (now != listing.end() && now->path == source.path &&
            now->size_bytes == source.size_bytes &&
            now->modified_seconds == source.modified_seconds) {
          continue;
        }
        throw Error({.place = source.path.ToString(),
                     .cause = "another program changed this file while it was being merged",
                     .fix = "compact when that has finished, or other partitions with --where"});
      }
    }
  }

  // The jobs of one folder.
  void Publish(std::span<const MergeJob> jobs) {
    const FolderMerges& folder = jobs.front().folder;
    const CompactSummary before = summary_;
    for (const MergeJob& job : jobs) {
      if (!request_.is_dry_run && !job.reads_alike) {
        Note(job.sources.front().path.ToString() +
             " and others: merged, they would read otherwise");
        continue;
      }
      summary_.files_merged += std::ssize(job.sources);
      summary_.files_written += 1;
      summary_.bytes_written += job.staged_bytes;
      for (const FileInfo& source : job.sources) summary_.bytes_merged += source.size_bytes;
      if (!request_.is_dry_run) Swap(job);
    }
    if (summary_.files_written == before.files_written) return;
    ++summary_.partitions;

    Partition partition = folder.partition;
    const FolderContents old = InspectFolder(files_, partition.location, partition.statistics);
    partition.statistics.reset();
    if (old.rows) {
      partition.statistics = {*old.rows,
                              old.files + (summary_.files_written - before.files_written) -
                                  (summary_.files_merged - before.files_merged),
                              old.bytes + (summary_.bytes_written - before.bytes_written) -
                                  (summary_.bytes_merged - before.bytes_merged)};
    }
    if (table_.partition_columns.empty()) {
      table_.statistics = partition.statistics;
      transaction_.Change(PutTable{table_});
    } else {
      transaction_.Change(PutPartition{table_.name, std::move(partition)});
    }
  }

  void Swap(const MergeJob& job) {
    const Path& location = job.folder.partition.location;
    for (const FileInfo& source : job.sources) {
      transaction_.Remove(source.path);
      // Hadoop's checksum of a local file, by which it would fail a later one of that name.
      const Path checksum = location / fmt::format(".{}.crc", source.path.Name());
      if (std::ranges::binary_search(job.folder.listing, checksum, {}, &FileInfo::path)) {
        transaction_.Remove(checksum);
      }
    }
    transaction_.Move(job.staged, location / job.staged.Name());
  }

  Warehouse& warehouse_;
  FileSystem& files_ = warehouse_.files();
  const CompactRequest& request_;
  Transaction transaction_;
  Table table_;
  std::vector<FolderMerges> folders_;
  std::vector<MergeJob> jobs_;
  std::optional<Progress> progress_;
  CompactSummary summary_;
  std::size_t note_count_ = 0;
};

}  // namespace

CompactSummary Compact(Warehouse& warehouse, const CompactRequest& request) {
  if (const TableUpkeep* upkeep = StoreOf(warehouse.catalog().GetTable(request.table)).upkeep())
    return upkeep->Compact(warehouse, request);
  return Compaction(warehouse, request).Run();
}

}  // namespace forage
