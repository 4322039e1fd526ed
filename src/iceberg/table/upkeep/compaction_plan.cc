#include "iceberg/table/upkeep/compaction_plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include "iceberg/table/scan/table_reader.h"

namespace forage::iceberg {
namespace {

// A cost is about the bytes to rewrite. A step of this cost takes about a second.
constexpr std::int64_t kStepCost = 48 << 20;
constexpr std::int64_t kCostOfOpening = 64 << 10;

// The share of deleted rows at which a file is rewritten. A file that is larger than a write makes
// them takes several steps' time, so it waits for the larger share.
constexpr double kDeletedShare = 0.1;
constexpr double kDeletedShareOfLargeFile = 0.2;
constexpr std::int64_t kLargeFileCost = 3 * kStepCost;

std::vector<PartitionRewrite> GroupByPartition(const ScanPlan& scan) {
  std::map<int, std::map<PartitionTuple, PartitionRewrite, TupleLess>> by_spec;
  for (const FileTask& task : scan.tasks)
    by_spec[task.file.spec_id][task.file.partition].tasks.push_back(&task);
  std::vector<PartitionRewrite> partitions;
  for (auto& [spec_id, by_value] : by_spec) {
    for (auto& [value, partition] : by_value) partitions.push_back(std::move(partition));
  }
  return partitions;
}

std::set<const DataFile*> PositionDeletesOf(const auto& tasks) {
  std::set<const DataFile*> files;
  for (const FileTask* task : tasks) {
    for (const std::shared_ptr<const DeleteFile>& file : task->deletes) {
      if (file->content == Content::kPositionDeletes) files.insert(file.get());
    }
  }
  return files;
}

bool HasEqualityDeletes(const FileTask& task) {
  return std::ranges::any_of(task.deletes, [](const std::shared_ptr<const DeleteFile>& file) {
    return file->content == Content::kEqualityDeletes;
  });
}

double ShareOf(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
}

std::int64_t DeletedRowCount(const TableReader& reader, const FileTask& task) {
  return static_cast<std::int64_t>(reader.DeletedPositions(task).cardinality());
}

class CompactionPlanner {
 public:
  CompactionPlanner(const FileIo& io, const Metadata& metadata, const CompactRequest& request)
      : io_(io), metadata_(metadata), request_(request) {}

  void PlanFully(PartitionRewrite& partition, const FileChoice& choice) const {
    const TableReader reader = NewReader();
    std::vector<const FileTask*> allowed;
    std::vector<const FileTask*> small;
    for (const FileTask* task : partition.tasks) {
      if (choice.allows && !choice.allows(task->file)) continue;
      allowed.push_back(task);
      if (NeedsRewrite(reader, *task) || (choice.demands && choice.demands(task->file))) {
        partition.rewritten.insert(task);
      } else if (IsSmall(task->file)) {
        small.push_back(task);
      }
    }
    if (small.size() + partition.rewritten.size() > 1)
      partition.rewritten.insert(small.begin(), small.end());
    std::set<const DataFile*> deletes = PositionDeletesOf(allowed);
    if (!request_.applies_all_deletes) {
      std::erase_if(deletes, [&](const DataFile* file) { return !IsSmall(*file); });
      if (deletes.size() < 2) return;
    }
    partition.merged_deletes = std::move(deletes);
  }

  // Returns whether it has put work off. Cheap merges come first, since they save the most files.
  bool PlanStep(std::vector<PartitionRewrite>& partitions) const {
    std::multimap<std::int64_t, PartitionRewrite*> merges;
    std::multimap<double, PartitionRewrite*, std::greater<>> by_deleted_share;
    for (PartitionRewrite& partition : partitions) {
      if (const std::int64_t cost = PlanSmallFiles(partition); cost > 0)
        merges.emplace(cost, &partition);
      if (const double share = DueDeletedShare(partition); share > 0)
        by_deleted_share.emplace(share, &partition);
    }
    std::int64_t spent = 0;
    bool leaves_work = false;
    for (const auto& [cost, partition] : merges) {
      if (spent + cost <= kStepCost || spent < kStepCost / 2) {
        spent += cost;
        continue;
      }
      partition->rewritten.clear();
      partition->merged_deletes.clear();
      leaves_work = true;
    }
    for (const auto& [share, partition] : by_deleted_share) {
      if (spent >= kStepCost / 2 || !PlanDeletedRows(*partition, spent)) return true;
    }
    return leaves_work;
  }

 private:
  TableReader NewReader() const { return {io_, metadata_, metadata_.schema(), "UTC"}; }

  bool IsSmall(const DataFile& file) const { return file.size_bytes < small_bytes_; }
  bool NeedsRewrite(const TableReader& reader, const FileTask& task) const {
    if (HasOldSpec(metadata_, task.file) || HasEqualityDeletes(task)) return true;
    const std::int64_t deleted = DeletedRowCount(reader, task);
    return deleted > 0 && (request_.applies_all_deletes || IsSmall(task.file) ||
                           ShareOf(deleted, task.file.rows) >= kDeletedShare);
  }

  // Values that compress well take longer than their bytes say.
  std::int64_t CostOf(const DataFile& file) const {
    const std::int64_t columns =
        file.content == Content::kData ? std::ssize(metadata_.schema().fields) : 2;
    return kCostOfOpening + std::max(file.size_bytes, file.rows * columns * 2);
  }

  // Leaves the files that are due to be merged, and returns their cost.
  template <typename Item>
  std::int64_t KeepDueRun(std::vector<Item>& items, const auto& file_of) const {
    std::erase_if(items, [&](Item item) {
      return !IsSmall(file_of(item)) || CostOf(file_of(item)) >= kStepCost / 2;
    });
    std::ranges::stable_sort(items, {}, [&](Item item) { return file_of(item).rows; });
    std::vector<std::int64_t> sizes;
    std::int64_t cost = 0;
    for (const Item item : items) {
      if (cost >= kStepCost * 3 / 4) break;
      cost += CostOf(file_of(item));
      sizes.push_back(file_of(item).rows);
    }
    const std::size_t length = DoublingRunLength(sizes);
    const bool fills_step = cost >= kStepCost * 3 / 4 && length == sizes.size();
    items.resize(length >= kGradualFilesMin || fills_step ? length : 0);
    cost = 0;
    for (const Item item : items) cost += CostOf(file_of(item));
    return cost;
  }

  std::int64_t PlanSmallFiles(PartitionRewrite& partition) const {
    std::vector<const FileTask*> tasks;
    // A new spec might scatter their rows over more files than they have now.
    if (!HasOldSpec(metadata_, partition.tasks.front()->file)) tasks = partition.tasks;
    std::int64_t cost =
        KeepDueRun(tasks, [](const FileTask* task) -> const DataFile& { return task->file; });
    partition.rewritten.insert(tasks.begin(), tasks.end());

    const std::set<const DataFile*> touched = PositionDeletesOf(tasks);
    std::vector<const DataFile*> others;
    for (const DataFile* file : PositionDeletesOf(partition.tasks)) {
      if (touched.contains(file)) {
        cost += CostOf(*file);
      } else {
        others.push_back(file);
      }
    }
    cost += KeepDueRun(others, [](const DataFile* file) -> const DataFile& { return *file; });
    partition.merged_deletes.insert(others.begin(), others.end());
    return cost;
  }

  // Zero unless the manifests show enough deleted rows.
  double DueDeletedShare(const PartitionRewrite& partition) const {
    std::int64_t rows = 0;
    std::int64_t deleted = 0;
    bool has_large_file = false;
    for (const DataFile* file : PositionDeletesOf(partition.tasks)) deleted += file->rows;
    for (const FileTask* task : partition.tasks) {
      rows += task->file.rows;
      has_large_file |= CostOf(task->file) > kLargeFileCost;
    }
    const double share = ShareOf(deleted, rows);
    const bool is_due = deleted >= kGradualDeletedRowsMin &&
                        share >= (has_large_file ? kDeletedShareOfLargeFile : kDeletedShare);
    return is_due ? share : 0;
  }

  // Takes the files with the most deleted rows for their size. False if not all of them fit.
  bool PlanDeletedRows(PartitionRewrite& partition, std::int64_t& spent) const {
    const TableReader reader = NewReader();
    std::multimap<double, const FileTask*, std::greater<>> by_share;
    for (const FileTask* task : partition.tasks) {
      const double share = ShareOf(DeletedRowCount(reader, *task), task->file.rows);
      if (share >= kDeletedShare) by_share.emplace(share, task);
    }
    // Other programs leave deletes of files that are gone.
    if (by_share.empty()) partition.merged_deletes = PositionDeletesOf(partition.tasks);
    for (const auto& [share, task] : by_share) {
      if (spent >= kStepCost / 2) return false;
      if (partition.rewritten.insert(task).second) spent += CostOf(task->file);
    }
    return true;
  }

  const FileIo& io_;
  const Metadata& metadata_;
  const CompactRequest& request_;
  const std::int64_t small_bytes_ = SmallFileBytes(metadata_, request_);
};

}  // namespace

bool HasOldSpec(const Metadata& metadata, const DataFile& file) {
  return metadata.SpecWithId(file.spec_id).fields != metadata.spec().fields;
}

std::int64_t SmallFileBytes(const Metadata& metadata, const CompactRequest& request) {
  return std::min(request.small_file_bytes,
                  metadata.NumberProperty("write.target-file-size-bytes", INT64_MAX));
}

std::size_t DoublingRunLength(const std::vector<std::int64_t>& sizes) {
  std::size_t length = 0;
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (i > 0 && sizes[i] <= sum) length = i + 1;
    sum += sizes[i];
  }
  return length;
}

CompactionPlan PlanCompaction(const FileIo& io, const Metadata& metadata, const ScanPlan& scan,
                              const CompactRequest& request, const FileChoice& choice) {
  const CompactionPlanner planner(io, metadata, request);
  CompactionPlan plan = {GroupByPartition(scan)};
  if (request.is_gradual) {
    plan.leaves_work = planner.PlanStep(plan.partitions);
  } else {
    for (PartitionRewrite& partition : plan.partitions) planner.PlanFully(partition, choice);
  }
  // So no delete is left that names a file which is gone, and the manifests' counts stay true.
  for (PartitionRewrite& partition : plan.partitions)
    partition.merged_deletes.merge(PositionDeletesOf(partition.rewritten));
  std::erase_if(plan.partitions, [](const PartitionRewrite& partition) {
    return partition.rewritten.empty() && partition.merged_deletes.empty();
  });
  return plan;
}

}  // namespace forage::iceberg
