#include "warehouse/buckets/bucket_outcome.h"

#include <algorithm>

#include "catalog/bucketing.h"
#include "warehouse/buckets/bucket_files.h"
#include "warehouse/native/folder_rules.h"
#include "warehouse/partition_rows.h"

namespace forage {
namespace {

std::vector<FileInfo> SurvivingFiles(FileSystem& files, const TableWrite& write,
                                     const Partition& old) {
  if (ReplacesPartition(write, old.values)) return {};
  std::set<Path> removed;
  if (const auto swaps = write.swapped_files.find(old.values); swaps != write.swapped_files.end()) {
    for (const FileSwap& swap : swaps->second) {
      if (!swap.copy) removed.insert(swap.old_file.path);
    }
  }
  std::vector<FileInfo> survivors = files.ListDataFiles(old.location);
  std::erase_if(survivors, [&](const FileInfo& file) { return removed.contains(file.path); });
  return survivors;
}

// Whether the partition's old files may stay among new ones in the table's buckets.
bool MayJoinBuckets(const Table& table, const Partition& old, const std::vector<FileInfo>& files) {
  return Satisfies(old.bucketing, *table.bucketing) && old.format.serde == table.format.serde &&
         KeepsBucketKeys(old.columns, table.columns, table.format, *table.bucketing) &&
         AreNamedForBuckets(old.location, files, table.bucketing->count);
}

// Otherwise a write that only removes rows must leave the partition its own definition.
bool MayTakeTablesDefinition(const Table& table, const Partition& old) {
  const Schema& columns = old.columns;
  const auto is_same = [](const Column& left, const Column& right) {
    return left.name == right.name && left.type == right.type;
  };
  return old.format == table.format &&
         std::ranges::mismatch(columns, table.columns, is_same).in1 == columns.end();
}

BucketOutcome OutcomeInFolder(FileSystem& files, const TableWrite& write, const Partition& old,
                              const StagedFiles* staged) {
  const Table& table = write.table;
  const std::vector<FileInfo> survivors = SurvivingFiles(files, write, old);
  BucketOutcome outcome = {.was_in_buckets = old.bucketing.has_value()};
  const bool adds_files = staged != nullptr && !staged->buckets.empty();
  if (!adds_files && std::ranges::none_of(survivors, &FileInfo::size_bytes)) {
    return {.is_in_buckets = staged != nullptr,
            .needless_files =
                write.swapped_files.contains(old.values) ? survivors : std::vector<FileInfo>()};
  }
  outcome.is_in_buckets =
      survivors.empty() || (MayJoinBuckets(table, old, survivors) &&
                            (staged != nullptr || MayTakeTablesDefinition(table, old)));
  if (!outcome.is_in_buckets) return outcome;
  std::vector<bool> has_file(table.bucketing->count);
  for (const FileInfo& file : survivors)
    has_file[*BucketOfFile(old.location, file.path, table.bucketing->count)] = true;
  if (staged != nullptr) {
    for (const int bucket : staged->buckets) has_file[bucket] = true;
  }
  for (int bucket = 0; bucket < table.bucketing->count; ++bucket) {
    if (!has_file[bucket]) outcome.missing_buckets.push_back(bucket);
  }
  return outcome;
}

}  // namespace

std::map<std::vector<std::string>, BucketOutcome> FindBucketOutcomes(Warehouse& warehouse,
                                                                     const TableWrite& write,
                                                                     const StagedTable& staged) {
  const Table& table = write.table;
  std::set<std::vector<std::string>> touched;
  for (const auto& entry : staged) touched.insert(entry.first);
  for (const auto& entry : write.swapped_files) touched.insert(entry.first);

  std::map<std::vector<std::string>, Partition> held;
  if (const std::optional<Table> before = warehouse.catalog().FindTable(table.name);
      before && write.replace != Replace::kWholeTable) {
    for (const Partition& old :
         table.partition_columns.empty()
             ? PartitionsOrWhole(warehouse, *before)
             : warehouse.catalog().FindPartitions(table.name, {touched.begin(), touched.end()})) {
      held.emplace(old.values, old);
    }
  }
  std::map<std::vector<std::string>, BucketOutcome> outcomes;
  for (const std::vector<std::string>& values : touched) {
    // Nothing is known of the files in a new partition's folder.
    if (!held.contains(values))
      held.emplace(values, NewPartition(table, values)).first->second.bucketing.reset();
    const auto files = staged.find(values);
    outcomes[values] = OutcomeInFolder(warehouse.files(), write, held.at(values),
                                       files == staged.end() ? nullptr : &files->second);
    held.erase(values);
  }
  return outcomes;
}

}  // namespace forage
