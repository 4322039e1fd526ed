#include "warehouse/restore.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/console.h"
#include "base/error.h"
#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/folder_guard.h"
#include "warehouse/table_bookmark.h"
#include "warehouse/table_store.h"

namespace forage {
namespace {

bool LiesIn(const std::set<Path>& folders, Path path) {
  for (; !path.IsRoot(); path = path.Parent()) {
    if (folders.contains(path)) return true;
  }
  return false;
}

class Restorer {
 public:
  Restorer(Warehouse& warehouse, const TrashEntry& entry, bool force)
      : warehouse_(warehouse),
        entry_(entry),
        force_(force),
        transaction_(warehouse.store(), entry.resources,
                     {.description = "forage restore " + ShortId(entry)}),
        emptied_(entry.emptied.begin(), entry.emptied.end()),
        displaced_(entry.removed.begin(), entry.removed.end()) {
    displaced_.insert(entry.emptied.begin(), entry.emptied.end());
    replaced_ = displaced_;
    displaced_.insert(entry.added.begin(), entry.added.end());
  }

  void Run() {
    if (!files_.Exists(entry_.folder / "summary"))
      throw Refusal("another command has just restored it", "");
    const std::vector<CatalogChange> undo = UndoingChanges(warehouse_.store(), entry_);
    for (const CatalogChange& change : undo) {
      // A function that has been created since keeps its name.
      if (const auto* put = std::get_if<PutFunction>(&change);
          put != nullptr && catalog_.FindFunction(put->function.database, put->function.name)) {
        continue;
      }
      if (const auto* put = std::get_if<PutDatabase>(&change)) EnsureDatabase(put->database);
      if (const auto* put = std::get_if<PutTable>(&change)) PlanTable(put->table);
      if (const auto* drop = std::get_if<DropTable>(&change)) tables_.insert(drop->name);
      if (const auto* put = std::get_if<PutPartition>(&change)) {
        PlanPartition(*put);
      } else if (!std::holds_alternative<PutDatabase>(change) &&
                 !std::holds_alternative<PutTable>(change)) {
        transaction_.Change(change);
      }
    }
    if (ReplacedSingleFiles()) {
      CheckCopiesRemain();
      transaction_.LabelTrash(entry_.label);
    }
    PlanFiles(CheckForNewerFiles());
    transaction_.Commit();
    try {
      RemoveFarFolders(warehouse_.store(), entry_);
    } catch (const Error& error) {
      PrintMessage(fmt::format("Warning: an empty folder stays: {}", error.what()));
    }
  }

 private:
  Error Refusal(std::string cause, std::string fix) const {
    return Error({"cannot restore " + ShortId(entry_), std::move(cause), std::move(fix)});
  }

  bool ReplacedSingleFiles() const {
    return entry_.label == kMergeLabel || entry_.label == kRewriteLabel;
  }

  // If their rows have moved on to other files, the old files would double them.
  void CheckCopiesRemain() const {
    for (const Path& path : entry_.added) {
      if (warehouse_.store().control_folder.Contains(path) || files_.Exists(path)) continue;
      throw Refusal(
          fmt::format("a later write has replaced {}", path.ToString()),
          fmt::format("restore the table's newer items first, or take the old files from {}",
                      files_.MachinePath(entry_.folder)));
    }
  }

  void RefuseUnlessForced(const std::string& cause) const {
    if (force_) return;
    throw Refusal(cause,
                  "add --force to restore it all the same; what that displaces goes to the trash");
  }

  void EnsureDatabase(const Database& database) {
    if (!catalog_.FindDatabase(database.name) && databases_.insert(database.name).second) {
      transaction_.Change(PutDatabase{database});
    }
  }

  void PlanTable(const Table& before) {
    const std::string name = before.name.ToString();
    tables_.insert(before.name);
    const bool was_dropped = std::ranges::count(entry_.dropped, TableResource(before.name)) > 0;
    const bool is_whole = was_dropped || LiesIn(replaced_, before.location);
    const std::optional<Table> now = catalog_.FindTable(before.name);
    if (!now && !is_whole) throw Refusal(name + " no longer exists", "restore the table first");
    if (now && (now->location != before.location ||
                (!is_whole && now->partition_columns != before.partition_columns))) {
      throw Refusal(name + " is now another table", "rename or drop that one first");
    }
    if (now && was_dropped) RefuseUnlessForced("there is a table " + name + " again");
    // Only a drop takes an Iceberg table's newer commits away.
    if (now && IsIceberg(*now) && (is_whole || ReplacedSingleFiles())) {
      RefuseUnlessForced(name + " is an Iceberg table, which would lose its commits since");
      transaction_.Change(DropTable{before.name});
    }
    EnsureDatabase({before.name.database, warehouse_.DefaultLocation(before.name.database)});
    for (const Partition& partition : catalog_.ListPartitions(before.name)) {
      if (!was_dropped && !LiesIn(replaced_, partition.location)) continue;
      transaction_.Change(DropPartition{before.name, partition.values});
    }
    if (is_whole) return transaction_.Change(PutTable{before});
    partial_tables_[before.name] = before.location;
    if (!ReplacedSingleFiles()) {
      kept_definitions_[before.name] = {before, *now};
      return;
    }
    if (before.bucketing && HashVersionOf(before) != HashVersionOf(*now)) {
      throw Refusal(fmt::format("{} has another {} now", name, kBucketingVersionProperty),
                    "set that back first");
    }
    Table table = before;
    if (table.partition_columns.empty() &&
        MixesBuckets(table.bucketing, now->bucketing, table.location))
      PrintMessage("Warning: " + SuspendBucketing(table, "it has files of other buckets too"));
    transaction_.Change(PutTable{std::move(table)});
  }

  void PlanPartition(PutPartition put) {
    Partition& partition = put.partition;
    if (const auto kept = kept_definitions_.find(put.table); kept != kept_definitions_.end())
      FitBucketsToChange(kept->second.first, kept->second.second, partition);
    const auto now =
        partition.bucketing ? catalog_.FindPartition(put.table, partition.values) : std::nullopt;
    if (now && MixesBuckets(partition.bucketing, now->bucketing, partition.location))
      partition.bucketing.reset();
    transaction_.Change(std::move(put));
  }

  // Whether old files would come back among others that are not in their buckets.
  bool MixesBuckets(const std::optional<Bucketing>& old, const std::optional<Bucketing>& present,
                    const Path& folder) const {
    return old && !Satisfies(present, *old) &&
           std::ranges::any_of(files_.ListDataFiles(folder), [&](const FileInfo& file) {
             return !LiesIn(displaced_, file.path);
           });
  }

  // The paths that make way, without those inside another.
  std::vector<Path> Outermost() const {
    std::vector<Path> paths;
    std::ranges::copy_if(displaced_, std::back_inserter(paths),
                         [&](const Path& path) { return !LiesIn(displaced_, path.Parent()); });
    return paths;
  }

  void CheckMayDisplace(const FolderGuard& guard, const Path& folder) const {
    try {
      guard.CheckMayEmpty(folder);
    } catch (const Error& error) {
      throw Refusal(error.text().cause, "rename or drop that first");
    }
  }

  bool CheckForNewerFiles() const {
    const FolderGuard guard(warehouse_, tables_);
    std::uint64_t fingerprint = 0;
    std::optional<Path> holder;
    for (const Path& path : Outermost()) {
      const std::optional<FileInfo> found = files_.Stat(path);
      if (!found) continue;
      const bool is_users = !warehouse_.store().control_folder.Contains(path);
      if (is_users && found->is_folder && !files_.List(path).empty()) CheckMayDisplace(guard, path);
      for (const FileInfo& file :
           found->is_folder ? files_.ListDataFiles(path) : std::vector{*found}) {
        if (IsHiddenName(file.path.Name())) continue;
        fingerprint += FileFingerprint(files_, file);
        if (!holder || warehouse_.store().control_folder.Contains(*holder)) holder = path;
      }
    }
    if (!holder || fingerprint == entry_.added_fingerprint) return false;
    RefuseUnlessForced(
        fmt::format("files have been written since, in or beside {}", holder->ToString()));
    return true;
  }

  void PlanFiles(bool displaces_newer_files) {
    // One staging folder for a table, or else each of its partitions would get its own.
    for (const auto& [name, folder] : partial_tables_) {
      if (files_.Exists(folder) && !LiesIn(displaced_, folder))
        transaction_.NewStagingFolder(folder);
    }
    for (const Path& path : Outermost()) {
      if (emptied_.contains(path)) {
        transaction_.Empty(path);
      } else {
        transaction_.Remove(path);
      }
    }
    // No bookmark describes a table that is part old and part new.
    std::set<Path> stale_bookmarks;
    for (const TableName& name : tables_) {
      const bool is_partial = partial_tables_.contains(name);
      if (!is_partial || displaces_newer_files)
        ClearBookmark(warehouse_.store(), transaction_, name);
      if (displaces_newer_files || std::ranges::count(entry_.dropped, TableResource(name)) > 0)
        ClearOffsets(warehouse_.store(), transaction_, name);
      if (is_partial && displaces_newer_files) {
        for (const auto file_of : {BookmarkFile, OffsetsFile, TakenFilesFile})
          stale_bookmarks.insert(file_of(warehouse_.store(), name));
      }
    }
    for (std::size_t i = entry_.removed.size(); i-- > 0;) {
      if (!stale_bookmarks.contains(entry_.removed[i]))
        transaction_.Move(entry_.KeptPath(i), entry_.removed[i]);
    }
    transaction_.Remove(entry_.folder);
  }

  Warehouse& warehouse_;
  Catalog& catalog_ = warehouse_.catalog();
  FileSystem& files_ = warehouse_.files();
  const TrashEntry& entry_;
  bool force_;
  Transaction transaction_;
  std::set<Path> emptied_;
  std::set<Path> displaced_;  // Removed, emptied or added by the entry's commit.
  std::set<Path> replaced_;   // The first two.
  std::set<TableName> tables_;
  std::set<std::string> databases_;
  std::map<TableName, Path> partial_tables_;  // Those of which only partitions come back.
  // Of those that keep their present definition: the old one, and that.
  std::map<TableName, std::pair<Table, Table>> kept_definitions_;
};

}  // namespace

std::string ShortId(const TrashEntry& entry) { return entry.id.substr(entry.id.rfind('-') + 1); }

std::string DescribeEntry(const Store& store, const TrashEntry& entry) {
  std::vector<std::string> names = entry.dropped.empty() ? entry.resources : entry.dropped;
  const char* verb = !entry.dropped.empty() ? "dropped"
                     : names.empty()        ? "removed"
                                            : "old contents of";
  if (names.empty()) {
    for (const Path& path : entry.removed) {
      if (!store.control_folder.Contains(path)) names.push_back(Printable(path.ToString()));
    }
  }
  if (names.empty()) return verb;
  const std::string more = names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "";
  return fmt::format("{} {}{}", verb, names.back(), more);
}

std::vector<TrashEntry> FindInTrashByName(const Store& store, const std::string& subject,
                                          bool wants_only_newest) {
  const std::string name = ToLower(ReplaceAll(subject, "`", ""));
  const std::vector<Resource> names = {name, TableResource({std::string(kDefaultDatabase), name})};
  const auto is_named = [&](const TrashEntry& entry) {
    return subject == ShortId(entry) ||
           std::ranges::find_first_of(entry.resources, names) != entry.resources.end() ||
           std::ranges::count(entry.dropped, DatabaseResource(name)) > 0;
  };
  return ListTrash(store, {names, is_named, wants_only_newest});
}

std::vector<TrashEntry> FindInTrash(const Store& store, const std::string& subject,
                                    bool wants_only_newest) {
  if (!subject.starts_with('/')) {
    std::vector<TrashEntry> named = FindInTrashByName(store, subject, wants_only_newest);
    if (!named.empty()) return named;
  }
  const Path path = Path::Parse(subject);
  const auto has_path = [&](const TrashEntry& entry) {
    return std::ranges::any_of(entry.removed, [&](const Path& removed) {
      return removed.Contains(path) || removed.Parent() == path;
    });
  };
  return ListTrash(store, {.is_wanted = has_path, .wants_only_newest = wants_only_newest});
}

void Restore(Warehouse& warehouse, const TrashEntry& entry, bool force) {
  const std::unique_ptr<FileLock> hold = HoldTrash(warehouse.store());
  Restorer(warehouse, entry, force).Run();
  for (const TableStore* store : TableStores()) store->FollowMovedHome(warehouse);
}

void PurgeEarlierMerges(const Store& store, const TableName& table, const std::string& id) {
  try {
    std::vector<TrashEntry> entries = ListTrash(store, {.subjects = {TableResource(table)}});
    std::erase_if(entries, [&](const TrashEntry& entry) {
      return entry.id >= id || std::ranges::count(entry.resources, TableResource(table)) == 0;
    });
    if (std::ranges::count(entries, kRewriteLabel, &TrashEntry::label) > 0) return;
    std::erase_if(entries, [](const TrashEntry& entry) { return entry.label != kMergeLabel; });
    PurgeTrash(store, entries);
  } catch (const Error& error) {  // The merge has committed, and the items will expire.
    PrintMessage(fmt::format("Warning: cannot empty the trash: {}", error.what()));
  }
}

}  // namespace forage
