#include "warehouse/buckets/bucket_write.h"

#include <fmt/format.h>

#include "base/parallel.h"
#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/buckets/bucket_outcome.h"

namespace forage {
namespace {

// On a cluster they mostly wait.
constexpr std::size_t kEmptyFileThreads = 8;

}  // namespace

std::unique_ptr<BucketWrite> BucketWrite::Start(Warehouse& warehouse, TableWrite& write,
                                                StagingContext& context,
                                                std::vector<std::string>& notes) {
  Table& table = write.table;
  // Partitions say for themselves whether they are in buckets.
  if (table.properties.contains(kBucketingProperty) &&
      (!table.partition_columns.empty() || ReplacesPartition(write, {}) ||
       !HoldsData(warehouse, table))) {
    ResumeBucketing(table);
  }
  if (table.bucketing && !HasKeyColumns(table.columns, *table.bucketing))
    notes.push_back(SuspendBucketing(table, "it lacks a column that CLUSTERED BY names"));
  if (!table.bucketing) return nullptr;
  CheckBucketing(table, *table.bucketing);
  return std::make_unique<BucketWrite>(warehouse, write, context);
}

BucketWrite::BucketWrite(Warehouse& warehouse, TableWrite& write, StagingContext& context)
    : warehouse_(warehouse),
      write_(write),
      context_(context),
      sorter_(context, {warehouse, write.table, *write.table.bucketing, write.table.columns},
              warehouse.settings()) {}

void BucketWrite::Finish(StagedTable& staged, const Path& scratch_folder,
                         const MakeFolder& make_folder, std::vector<std::string>& notes) {
  WriteRows(staged, scratch_folder);
  std::vector<std::pair<const Path*, int>> empty_files;
  std::vector<std::vector<std::string>> unbucketed;
  for (const auto& [values, outcome] : FindBucketOutcomes(warehouse_, write_, staged)) {
    for (const FileInfo& file : outcome.needless_files)
      write_.swapped_files[values].push_back({.old_file = file});
    if (!outcome.is_in_buckets) {
      if (outcome.was_in_buckets || values.empty()) unbucketed.push_back(values);
      continue;
    }
    if (!staged.contains(values)) staged[values].folder = make_folder(values);
    StagedFiles& files = staged[values];
    files.is_in_buckets = true;
    for (const int bucket : outcome.missing_buckets) {
      files.buckets.push_back(bucket);
      empty_files.emplace_back(&files.folder, bucket);
    }
  }
  ParallelFor(empty_files.size(),
              context_.files.IsOnMachine(scratch_folder) ? CoreCount() : kEmptyFileThreads,
              [&](std::size_t i) {
                const auto [folder, bucket] = empty_files[i];
                const Path scratch = scratch_folder / ("empty" + std::to_string(i));
                StagedPartition::OfBucket(context_, *folder, scratch, bucket)->Finish({});
              });
  for (auto& [values, files] : staged) {
    files.statistics.files = std::ssize(files.buckets);
    files.statistics.bytes = InspectFolder(context_.files, files.folder, std::nullopt).bytes;
  }
  NoteLostBuckets(unbucketed, notes);
}

void BucketWrite::WriteRows(StagedTable& staged, const Path& scratch_folder) {
  std::map<Path, StagedFiles*> by_folder;
  for (auto& [values, files] : staged) by_folder[files.folder] = &files;
  for (const auto& [partition, bucket, rows] : sorter_.Finish(scratch_folder)) {
    StagedFiles& files = *by_folder.at(partition->folder());
    files.buckets.push_back(bucket);
    files.statistics.rows += rows;
  }
}

void BucketWrite::NoteLostBuckets(const std::vector<std::vector<std::string>>& partitions,
                                  std::vector<std::string>& notes) {
  if (partitions.empty()) return;
  constexpr std::string_view kReason = "its older files are not in the table's buckets";
  if (partitions.front().empty()) return notes.push_back(SuspendBucketing(write_.table, kReason));
  notes.push_back(UnbucketedPartitionNote(write_.table, {partitions.front()}, kReason));
  if (partitions.size() > 1)
    notes.back() += fmt::format("; nor are {} more", partitions.size() - 1);
}

}  // namespace forage
