#include "warehouse/publish_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "catalog/avro_table.h"
#include "catalog/bucketing.h"
#include "formats/merge/file_merger.h"
#include "storage/folder_entries.h"
#include "storage/keep_permissions.h"
#include "warehouse/acid/acid_folders.h"
#include "warehouse/buckets/bucket_files.h"
#include "warehouse/partition_rows.h"
#include "warehouse/staged_partition.h"
#include "warehouse/table_bookmark.h"
#include "warehouse/table_files.h"

namespace forage {
namespace {

// 0 for a name that Hive would not give.
std::size_t FileNumberOf(std::string_view name) {
  constexpr std::size_t kDigitsMax = 18;
  const std::size_t digits = name.find("_0");
  if (digits > kDigitsMax) return 0;
  return std::max<std::int64_t>(ParseInteger(name.substr(0, digits)).value_or(0), 0);
}

// What a folder holds before a write adds to it.
struct OldEntries {
  std::size_t highest_number = 0;
  std::vector<FileInfo> listing;  // Its folders and links, and its files if they are asked for.
  std::int64_t data_files = 0;    // Those that are not listed.
};

class PublishPlanner {
 public:
  PublishPlanner(Warehouse& warehouse, Transaction& transaction, const TableWrite& write)
      : warehouse_(warehouse), transaction_(transaction), write_(write), table_(write.table) {}

  void Plan(const Path& staged_root, const StagedTable& staged) {
    if (write_.replace == Replace::kWholeTable && !table_.partition_columns.empty()) {
      RemoveAllPartitions();
    }
    FindTouchedPartitions(staged);
    for (const std::vector<std::string>& values : write_.listed_partitions) {
      if (!staged.contains(values) && touched_.contains(values))
        RemovePartition(touched_.at(values));
    }
    // One rename shows a new table whole even to readers that take no lock.
    is_moved_whole_ = !transaction_.WillExist(table_.location);
    if (is_moved_whole_) PlanWholeMove(staged_root, staged);

    Table table = table_;
    if (table_.partition_columns.empty()) {
      table.statistics = Fill({}, table_.location, table_.statistics, staged.begin()->second);
    }
    if (write_.is_plain_folder) return;
    if (HasFlag(table_, kAutoPurgeProperty)) transaction_.SkipTrash();
    if (table.created_seconds == 0) table.created_seconds = std::time(nullptr);
    transaction_.Change(PutTable{std::move(table)});
    if (!table_.partition_columns.empty()) {
      for (const auto& [values, files] : staged) PlanPartition(values, files);
      for (const auto& [values, old] : touched_) {
        if (!staged.contains(values) && !Replaces(values)) PlanPartitionWithNoNewRows(old);
      }
    }
    if (write_.replace != Replace::kNothing && !write_.keeps_bookmark) PlanBookmark(staged);
  }

 private:
  void FindTouchedPartitions(const StagedTable& staged) {
    if (table_.partition_columns.empty()) return;
    std::vector wanted(write_.listed_partitions.begin(), write_.listed_partitions.end());
    for (const auto& entry : staged) wanted.push_back(entry.first);
    for (const auto& entry : write_.swapped_files) wanted.push_back(entry.first);
    Catalog& catalog = warehouse_.catalog();
    for (const Partition& partition : write_.redefines_partitions
                                          ? catalog.ListPartitions(table_.name)
                                          : catalog.FindPartitions(table_.name, wanted)) {
      touched_.emplace(partition.values, partition);
    }
    if (!touched_.empty()) before_ = catalog.FindTable(table_.name);
  }

  void PlanBookmark(const StagedTable& staged) {
    const bool is_whole =
        write_.replace == Replace::kWholeTable ||
        (write_.replace == Replace::kWrittenPartitions && table_.partition_columns.empty());
    if (is_whole) ClearBookmark(warehouse_.store(), transaction_, table_.name);
    NoteEdit(warehouse_.store(), transaction_, table_.name);
    const auto has_rows = [](const auto& entry) { return entry.second.statistics.rows > 0; };
    if (!keeps_copied_rows_ && std::ranges::none_of(staged, has_rows))
      NoteIfEmptied(warehouse_, transaction_, table_, write_.listed_partitions);
  }

  const std::vector<FileSwap>& SwapsIn(const std::vector<std::string>& values) const {
    static const std::vector<FileSwap> none;
    const auto found = write_.swapped_files.find(values);
    return found == write_.swapped_files.end() ? none : found->second;
  }

  bool KeepsOldRows(const Partition& old) const {
    std::int64_t bytes = InspectFolder(warehouse_.files(), old.location, std::nullopt).bytes;
    for (const FileSwap& swap : SwapsIn(old.values))
      bytes -= swap.copy ? 0 : swap.old_file.size_bytes;
    return bytes > 0;
  }

  void CheckMayRedefine(const Partition& old) const {
    if (before_ && static_cast<const Schema&>(old.columns) != before_->columns && KeepsOldRows(old))
      CheckMayTakeColumns(warehouse_, *before_, old);
  }

  bool Replaces(const std::vector<std::string>& values) const {
    return ReplacesPartition(write_, values);
  }

  Path DefaultFolder(const std::vector<std::string>& values) const {
    return table_.location / PartitionName(table_.partition_columns, values);
  }

  std::optional<Partition> Surviving(const std::vector<std::string>& values) const {
    if (write_.replace == Replace::kWholeTable || !touched_.contains(values)) return std::nullopt;
    return touched_.at(values);
  }

  void PlanWholeMove(const Path& staged_root, const StagedTable& staged) {
    for (const auto& [values, files] : staged) {
      const std::optional<Partition> old = Surviving(values);
      if (old && old->location != DefaultFolder(values)) is_moved_whole_ = false;
    }
    if (is_moved_whole_) transaction_.Move(staged_root, table_.location);
  }

  void RemoveAllPartitions() {
    // An external table's folder may hold more than the table.
    if (table_.kind == TableKind::kManaged) transaction_.Empty(table_.location);
    for (const Partition& partition : warehouse_.catalog().ListPartitions(table_.name)) {
      RemovePartition(partition);
    }
  }

  void RemovePartition(const Partition& partition) {
    // A folder outside the table's may belong to others.
    if (IsBelowTable(partition.location)) transaction_.Remove(partition.location);
    transaction_.Change(DropPartition{table_.name, partition.values});
  }

  void PlanPartition(const std::vector<std::string>& values, const StagedFiles& files) {
    const std::optional<Partition> old = Surviving(values);
    Partition partition{values, columns_, table_.format,
                        old ? old->location : DefaultFolder(values)};
    if (old && !Replaces(values)) CheckMayRedefine(*old);
    if (old && !Replaces(values) && FormatAfter(*old) != table_.format && KeepsOldRows(*old)) {
      throw Error({.place = fmt::format("{}, partition {}", table_.name.ToString(),
                                        PartitionName(table_.partition_columns, values)),
                   .cause = "the partition's files have another format than the table has now",
                   .fix = "overwrite the partition instead of adding to it"});
    }
    if (!old && write_.refuses_unlisted_files && !Replaces(values) &&
        InspectFolder(warehouse_.files(), partition.location, std::nullopt).bytes > 0) {
      throw Error(
          {.place = partition.location.ToString(),
           .cause =
               "this folder holds files that are not in the table, and would join the new rows",
           .fix = "move them away, or add them to the table first with MSCK REPAIR TABLE"});
    }
    if (files.is_in_buckets) partition.bucketing = table_.bucketing;
    partition.statistics =
        Fill(values, partition.location, old ? old->statistics : std::nullopt, files);
    transaction_.Change(PutPartition{table_.name, std::move(partition)});
  }

  // A partition follows the table when this write turns on escaping.
  const StorageFormat& FormatAfter(const Partition& old) const {
    // Each Avro file holds its own schema, so the partition's properties say nothing of it.
    if (IsAvro(old.format) && IsAvro(table_.format)) return table_.format;
    return write_.redefines_partitions && before_ && old.format == before_->format ? table_.format
                                                                                   : old.format;
  }

  void PlanPartitionWithNoNewRows(Partition partition) {
    if (IsLeftBare(partition)) return RemovePartition(partition);
    if (partition.bucketing && (!SwapsIn(partition.values).empty() ||
                                !KeepsBucketKeys(partition.columns, table_.columns,
                                                 partition.format, *partition.bucketing))) {
      partition.bucketing.reset();
    }
    if (write_.redefines_partitions) {
      CheckMayRedefine(partition);
      partition.format = FormatAfter(partition);
      partition.columns = columns_;
    }
    if (!SwapsIn(partition.values).empty())
      partition.statistics = Fill(partition.values, partition.location, partition.statistics, {});
    transaction_.Change(PutPartition{table_.name, std::move(partition)});
  }

  // Whether the swaps take all that its folder holds.
  bool IsLeftBare(const Partition& partition) const {
    std::set<std::string> names;
    for (const FileSwap& swap : SwapsIn(partition.values)) {
      if (swap.copy) return false;
      names.insert({swap.old_file.path.Name(), HadoopChecksumOf(swap.old_file.path).Name()});
    }
    return !names.empty() && IsBelowTable(partition.location) &&
           std::ranges::all_of(
               warehouse_.files().List(partition.location),
               [&](const FileInfo& entry) { return names.contains(entry.path.Name()); });
  }

  bool IsBelowTable(const Path& folder) const {
    return folder != table_.location && table_.location.Contains(folder);
  }

  // Returns the folder's statistics afterwards, if they are known.
  std::optional<Statistics> Fill(const std::vector<std::string>& values, const Path& folder,
                                 const std::optional<Statistics>& recorded,
                                 const StagedFiles& staged) {
    const bool replaces = Replaces(values);
    Statistics change = staged.statistics;
    if (is_moved_whole_ && SwapsIn(values).empty()) return change;
    if (replaces && IsBelowTable(folder)) transaction_.Remove(folder);
    if (!transaction_.WillExist(folder)) {
      if (touched_.contains(values)) KeepPermissions(warehouse_.files(), folder, staged.folder);
      transaction_.Move(staged.folder, folder);
      return change;
    }
    if (replaces) transaction_.Empty(folder);
    const OldEntries old = replaces ? OldEntries() : ListOldEntries(folder, staged.is_in_buckets);
    CheckMayAddFiles(warehouse_.files(), table_, old.listing);
    PlanFiles(folder, old, SwapsIn(values), staged, change);
    if (replaces) return change;
    // If a file has changed its size, the sum stays as wrong as the record, and readers ignore it.
    const bool is_as_recorded = recorded && recorded->bytes > 0 && old.listing.empty() &&
                                recorded->files == old.data_files && SwapsIn(values).empty() &&
                                !warehouse_.catalog().IsShared();
    const FolderContents before = is_as_recorded
                                      ? FolderContents{.files = recorded->files,
                                                       .bytes = recorded->bytes,
                                                       .rows = recorded->rows}
                                      : InspectFolder(warehouse_.files(), folder, recorded);
    if (!before.rows) return std::nullopt;
    return Statistics{*before.rows + change.rows, before.files + change.files,
                      before.bytes + change.bytes};
  }

  // It inspects no plain file, so that an append costs little more among thousands of them.
  OldEntries ListOldEntries(const Path& folder, bool lists_files) const {
    OldEntries old;
    ForEachEntry(warehouse_.files(), folder, [&](const FolderEntry& entry) {
      if (IsControlName(entry.name)) return;
      old.highest_number = std::max(old.highest_number, FileNumberOf(entry.name));
      if (entry.kind == EntryKind::kLink) {
        if (auto found = warehouse_.files().Stat(folder / entry.name))
          old.listing.push_back(*std::move(found));
      } else if (entry.kind == EntryKind::kFolder || lists_files) {
        old.listing.push_back({folder / entry.name, entry.kind == EntryKind::kFolder});
      } else if (!IsHiddenName(entry.name)) {
        ++old.data_files;
      }
    });
    std::ranges::sort(old.listing, {}, &FileInfo::path);
    return old;
  }

  void PlanFiles(const Path& folder, const OldEntries& entries, const std::vector<FileSwap>& swaps,
                 const StagedFiles& staged, Statistics& change) {
    std::size_t number = entries.highest_number + (swaps.empty() ? 0 : 1);
    std::optional<BucketFileNames> bucket_names;
    if (staged.is_in_buckets) bucket_names.emplace(folder, entries.listing);
    for (const FileSwap& swap : swaps) {
      if (swap.copy) {
        const Path& old = swap.old_file.path;
        const std::string suffix = MergedSuffix({*swap.copy});
        transaction_.Move(
            swap.copy->path,
            bucket_names ? bucket_names->Next(
                               BucketOfFile(folder, old, table_.bucketing->count).value(), suffix)
                         : FreeName(old.Parent(), number++, suffix));
        keeps_copied_rows_ = true;
      }
      RemoveSwapped(swap, change);
    }
    for (std::int64_t i = 0; i < staged.statistics.files; ++i) {
      transaction_.Move(staged.folder / DataFileName(staged.NumberOf(i), suffix_),
                        bucket_names ? bucket_names->Next(staged.buckets[i], suffix_)
                                     : FreeName(folder, number + i, suffix_));
    }
  }

  void RemoveSwapped(const FileSwap& swap, Statistics& change) {
    const FileInfo& old = swap.old_file;
    const std::optional<FileInfo> now = warehouse_.files().Stat(old.path);
    if (!now || now->size_bytes != old.size_bytes ||
        now->modified_seconds != old.modified_seconds) {
      throw Error({.place = old.path.ToString(),
                   .cause = "another program changed this file while it was being rewritten",
                   .fix = "run the command again when that has finished"});
    }
    transaction_.Remove(old.path);
    transaction_.Remove(HadoopChecksumOf(old.path));
    change.rows -= swap.removed_rows;
    change.files -= swap.copy ? 0 : 1;
    change.bytes += (swap.copy ? swap.copy->size_bytes : 0) - old.size_bytes;
  }

  static Path HadoopChecksumOf(const Path& file) {
    return file.Parent() / fmt::format(".{}.crc", file.Name());
  }

  Path FreeName(const Path& folder, std::size_t index, std::string_view suffix) const {
    Path file = folder / DataFileName(index, suffix);
    for (int copy = 1; transaction_.WillExist(file); ++copy) {
      file = folder / DataFileName(index, fmt::format("_copy_{}{}", copy, suffix));
    }
    return file;
  }

  Warehouse& warehouse_;
  Transaction& transaction_;
  const TableWrite& write_;
  const Table& table_;
  const SharedSchema columns_ = table_.columns;
  const std::string_view suffix_ = DataFileSuffix(table_.format, write_.codec_suffix);
  std::map<std::vector<std::string>, Partition> touched_;  // As the catalog has them now.
  std::optional<Table> before_;                            // Likewise, if it has such partitions.
  bool is_moved_whole_ = false;
  bool keeps_copied_rows_ = false;
};

}  // namespace

std::size_t HighestFileNumber(const std::vector<FileInfo>& listing) {
  std::size_t highest = 0;
  for (const FileInfo& entry : listing)
    highest = std::max(highest, FileNumberOf(entry.path.Name()));
  return highest;
}

bool ReplacesPartition(const TableWrite& write, const std::vector<std::string>& values) {
  if (write.replace == Replace::kListedPartitions) return write.listed_partitions.contains(values);
  return write.replace != Replace::kNothing;
}

void PlanPublication(Warehouse& warehouse, Transaction& transaction, const TableWrite& write,
                     const Path& staged_root, const StagedTable& staged) {
  PublishPlanner(warehouse, transaction, write).Plan(staged_root, staged);
}

}  // namespace forage
