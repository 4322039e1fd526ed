#include "iceberg/table/scan/scan_plan.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/parallel.h"

namespace forage::iceberg {
namespace {

using DeleteFiles = std::vector<std::shared_ptr<const DeleteFile>>;

// Finds the delete files that apply to a data file.
class DeleteIndex {
 public:
  explicit DeleteIndex(const Metadata& metadata) : metadata_(metadata) {}

  void Add(std::shared_ptr<const DeleteFile> file) {
    const bool by_equality = file->content == Content::kEqualityDeletes;
    if (by_equality && metadata_.SpecWithId(file->spec_id).IsUnpartitioned()) {
      everywhere_.push_back(std::move(file));
    } else if (!by_equality && !file->OnlyDataFile().empty()) {
      DeleteFiles& files = by_data_file_[file->OnlyDataFile()];
      files.push_back(std::move(file));
    } else {
      DeleteFiles& files = by_partition_[file->spec_id][file->partition];
      files.push_back(std::move(file));
    }
  }

  DeleteFiles For(const FileTask& task) const {
    DeleteFiles found;
    const auto add = [&](const DeleteFiles& files) {
      std::ranges::copy_if(files, std::back_inserter(found),
                           [&](const auto& file) { return Applies(*file, task); });
    };
    const auto add_entry = [&](const auto& map, const auto& key) {
      if (const auto entry = map.find(key); entry != map.end()) add(entry->second);
    };
    add(everywhere_);
    add_entry(by_data_file_, task.file.path);
    if (const auto spec = by_partition_.find(task.file.spec_id); spec != by_partition_.end()) {
      add_entry(spec->second, task.file.partition);
    }
    // A deletion vector includes its file's earlier position deletes.
    if (std::ranges::any_of(found, [](const auto& file) { return file->format == "PUFFIN"; })) {
      std::erase_if(found, [](const auto& file) {
        return file->content == Content::kPositionDeletes && file->format != "PUFFIN";
      });
    }
    return found;
  }

 private:
  static bool Applies(const DeleteFile& deletes, const FileTask& task) {
    if (deletes.content == Content::kEqualityDeletes) {
      return deletes.sequence_number > task.sequence_number;
    }
    if (deletes.sequence_number < task.sequence_number) return false;
    const ColumnMetrics* paths = deletes.MetricsOf(kDeletePathFieldId);
    if (paths == nullptr || !paths->lower_bound || !paths->upper_bound) return true;
    return *paths->lower_bound <= task.file.path && task.file.path <= *paths->upper_bound;
  }

  const Metadata& metadata_;
  DeleteFiles everywhere_;
  std::unordered_map<std::string_view, DeleteFiles> by_data_file_;
  std::map<int, std::map<PartitionTuple, DeleteFiles, TupleLess>> by_partition_;
};

struct ManifestFinds {
  std::vector<FileTask> tasks;
  DeleteFiles deletes;
  std::int64_t skipped_files = 0;
};

ManifestFinds SearchManifest(const FileIo& io, const Metadata& metadata,
                             const ManifestFile& manifest, const PlanOptions& options) {
  ManifestFinds finds;
  const FileFilter* filter = options.filter;
  if (!manifest.MayHaveLiveFiles()) return finds;
  const bool has_counts = manifest.added_files >= 0 && manifest.existing_files >= 0;
  if (filter != nullptr && has_counts && !filter->MayMatch(manifest)) {
    finds.skipped_files = manifest.added_files + manifest.existing_files;
    return finds;
  }
  const std::vector<int> no_fields;
  ManifestRead read;
  if (!options.keeps_metrics) {
    read.metric_field_ids = filter != nullptr ? &filter->field_ids() : &no_fields;
  }
  if (filter != nullptr) {
    read.wants_partition = [&](const PartitionTuple& partition) {
      const bool is_wanted = filter->MayMatch(manifest.spec_id, partition);
      finds.skipped_files += is_wanted ? 0 : 1;
      return is_wanted;
    };
  }
  io.ReadManifest(manifest, metadata, read, [&](ManifestEntry&& entry) {
    if (entry.file.content != Content::kData) {
      finds.deletes.push_back(std::make_shared<const DeleteFile>(
          DeleteFile{std::move(entry.file), entry.sequence_number}));
    } else if (filter == nullptr || filter->MayMatch(entry.file)) {
      finds.tasks.push_back({std::move(entry.file), entry.sequence_number});
    } else {
      ++finds.skipped_files;
    }
  });
  return finds;
}

void ApplyFilter(const FileFilter& filter, ScanPlan& plan) {
  std::vector<const DataFile*> files;
  files.reserve(plan.tasks.size());
  for (const FileTask& task : plan.tasks) files.push_back(&task.file);
  const std::vector<Match> matches = filter.Test(files);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (matches[i] == Match::kNone) continue;
    plan.tasks[i].matches_wholly = matches[i] == Match::kAll;
    std::swap(plan.tasks[kept++], plan.tasks[i]);
  }
  plan.skipped_files += static_cast<std::int64_t>(matches.size() - kept);
  plan.tasks.resize(kept);
}

}  // namespace

ScanPlan PlanScan(const FileIo& io, const Metadata& metadata, const Snapshot* snapshot,
                  const PlanOptions& options) {
  ScanPlan plan;
  if (snapshot == nullptr) return plan;
  // A list names its newest manifests first.
  std::vector<ManifestFile> manifests = io.ReadManifestList(*snapshot);
  std::ranges::reverse(manifests);
  std::vector<ManifestFinds> finds(manifests.size());
  ParallelFor(manifests.size(), CoreCount(), [&](std::size_t i) {
    finds[i] = SearchManifest(io, metadata, manifests[i], options);
  });

  DeleteIndex deletes(metadata);
  for (std::size_t i = 0; i < finds.size(); ++i) {
    ManifestFinds found = std::move(finds[i]);
    std::ranges::move(found.tasks, std::back_inserter(plan.tasks));
    for (auto& file : found.deletes) deletes.Add(std::move(file));
    if (!manifests[i].has_deletes) plan.skipped_files += found.skipped_files;
  }
  if (options.filter != nullptr) ApplyFilter(*options.filter, plan);
  if (!std::ranges::is_sorted(plan.tasks, {}, &FileTask::sequence_number)) {
    std::ranges::stable_sort(plan.tasks, {}, &FileTask::sequence_number);
  }
  for (FileTask& task : plan.tasks) {
    task.deletes = deletes.For(task);
    if (!options.keeps_metrics) task.file.metrics = std::vector<ColumnMetrics>();
  }
  return plan;
}

}  // namespace forage::iceberg
