#include "transfer/compact/merge_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "base/cancellation.h"
#include "catalog/avro_table.h"
#include "formats/format_table.h"
#include "warehouse/buckets/bucket_files.h"

namespace forage {
namespace {

// Gradual merging waits for eight files whose weights lie between two powers of eight. The result
// then lies above the higher one, which bounds how often a row is rewritten.
constexpr int kTierBits = 3;
constexpr std::size_t kTierFiles = 1 << kTierBits;

// As Hadoop's shell, Flume and Flink name a file until it is complete.
bool IsStillWritten(const std::string& name) {
  return name.ends_with("._COPYING_") || name.ends_with(".tmp") ||
         name.find(".inprogress") != std::string::npos;
}

// Each group but the last ends up large enough to be left alone, even if it shrinks by half.
void AddGroups(const std::vector<FileInfo>& alike, std::int64_t small_file_bytes,
               std::vector<MergeGroup>& groups) {
  MergeGroup group;
  std::int64_t bytes = 0;
  for (const FileInfo& file : alike) {
    group.push_back(file);
    bytes += file.size_bytes;
    if (bytes / 2 < small_file_bytes && &file != &alike.back()) continue;
    if (group.size() > 1) groups.push_back(group);
    group.clear();
    bytes = 0;
  }
}

std::size_t FilesWorthMerging(const CompactRequest& request) {
  return request.is_gradual ? kTierFiles : 2;
}

}  // namespace

FolderMerges ListSmallFiles(FileSystem& files, Partition partition, const CompactRequest& request) {
  FolderMerges plan = {.partition = std::move(partition)};
  const Path& folder = plan.partition.location;
  if (const auto found = files.Stat(folder); !found || !found->is_folder) return plan;
  plan.listing = files.List(folder);
  // An empty file has stood in for its bucket, and goes once that has another.
  const bool takes_empty_files =
      plan.partition.bucketing && !SpecOf(plan.partition.format.Kind()).IsColumnar();
  for (const FileInfo& file : plan.listing) {
    const std::string name = file.path.Name();
    if (!file.is_folder && !IsHiddenName(name) && !IsStillWritten(name) &&
        (HoldsRows(file) || (takes_empty_files && file.size_bytes == 0)) &&
        file.size_bytes < request.small_file_bytes) {
      plan.small_files.push_back(file);
    }
  }
  if (plan.small_files.size() < FilesWorthMerging(request)) plan.small_files.clear();
  return plan;
}

std::vector<std::string> GroupSmallFiles(Warehouse& warehouse, const Table& table,
                                         const CompactRequest& request, FolderMerges& plan) {
  std::vector<std::string> notes;
  const StorageFormat& format = plan.partition.format;
  const Schema& columns = plan.partition.columns;
  plan.layout = std::make_shared<FileLayout>(FileLayout{
      format, EffectiveProperties(format, PropertiesForReading(warehouse.files(), table)),
      columns.empty() ? table.columns : columns, warehouse.settings().timezone});
  const std::unique_ptr<FileMerger> merger = FileMerger::New(warehouse.files(), *plan.layout);
  const std::optional<Bucketing>& bucketing = plan.partition.bucketing;
  std::map<std::tuple<int, std::string, int>, std::vector<FileInfo>> by_bucket_kind_and_tier;
  for (const FileInfo& file : plan.small_files) {
    ThrowIfCancelled();
    const std::optional<int> bucket =
        bucketing ? BucketOfFile(plan.partition.location, file.path, bucketing->count) : 0;
    if (!bucket) {
      notes.push_back(file.path.ToString() + ": its name gives none of the table's buckets");
      continue;
    }
    const auto [kind, weight, obstacle] = merger->Inspect(file);
    if (!obstacle.empty()) {
      notes.push_back(fmt::format("{}: {}", file.path.ToString(), obstacle));
      continue;
    }
    const int tier = (std::bit_width<std::uint64_t>(weight | 1) - 1) / kTierBits;
    by_bucket_kind_and_tier[{*bucket, kind, request.is_gradual ? tier : 0}].push_back(file);
  }
  for (const auto& [key, alike] : by_bucket_kind_and_tier) {
    if (alike.size() < FilesWorthMerging(request)) continue;
    AddGroups(alike, request.small_file_bytes, plan.groups);
  }
  return notes;
}

}  // namespace forage
