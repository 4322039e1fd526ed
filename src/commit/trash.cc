#include "commit/trash.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ctime>
#include <ranges>
#include <set>

#include "base/console.h"
#include "base/error.h"
#include "base/text.h"
#include "catalog/documents.h"
#include "commit/once.h"
#include "commit/readers.h"
#include "commit/trash_folder.h"
#include "commit/undoing.h"
#include "storage/disks.h"
#include "storage/sync_together.h"

namespace forage {
namespace {

constexpr int kTrashVersion = 1;
constexpr std::string_view kFarFolderPrefix = ".forage.trash.";

Path TrashLockFile(const Store& store) { return store.control_folder / "trash.lock"; }

// An entry is whole once its "draft" has become its "summary".
// One that is kept only for readers has expired from the start.
constexpr std::int64_t kReadersOnlyExpiry = 0;

std::string CommitOf(const Path& folder) {
  return std::string(TrashName(folder.Name()).CommitId());
}

bool HasChange(const Intent& intent, const std::function<bool(const CatalogChange&)>& test) {
  return std::ranges::any_of(intent.changes, test);
}

bool DropsUsersObject(const CatalogChange& change) {
  if (const auto* drop = std::get_if<DropTable>(&change))
    return !IsTemporaryDatabase(drop->name.database);
  if (const auto* drop = std::get_if<DropPartition>(&change))
    return !IsTemporaryDatabase(drop->table.database);
  const auto* drop = std::get_if<DropDatabase>(&change);
  return drop != nullptr && !IsTemporaryDatabase(drop->name);
}

bool DeservesTrash(const Store& store, const Intent& intent,
                   const std::vector<std::size_t>& removals, bool keeps_machine_files) {
  const auto is_users = [&](std::size_t step) {
    const Path& path = *intent.steps[step].from;
    const bool is_outside = !keeps_machine_files && path.on_machine() &&
                            !store.control_folder.on_machine() && intent.changes.empty();
    return !store.control_folder.Contains(path) && !is_outside;
  };
  // A rename drops one name and puts another, and loses nothing.
  const auto puts = [](const CatalogChange& change) {
    return std::holds_alternative<PutTable>(change) || std::holds_alternative<PutPartition>(change);
  };
  return std::ranges::any_of(removals, is_users) ||
         (HasChange(intent, DropsUsersObject) && !HasChange(intent, puts));
}

std::uint64_t FingerprintOnceMoved(FileSystem& files, const Path& from, const Path& to) {
  const std::optional<FileInfo> found = files.Stat(from);
  if (!found) return 0;
  std::uint64_t sum = 0;
  for (FileInfo& file : found->is_folder ? files.ListDataFiles(from) : std::vector{*found}) {
    file.path = to / file.path.absolute().substr(from.absolute().size());
    if (!IsHiddenName(file.path.Name())) sum += FileFingerprint(files, file);
  }
  return sum;
}

nlohmann::json DescribeCommit(const Store& store, const Intent& intent,
                              const std::vector<std::size_t>& removals, bool may_be_restored) {
  // Restoring must not bring back a used entry, or forget a caller's key.
  const auto is_restorable = [&](const Path& path) {
    return !TrashFolder(store).Contains(path) && !IsOnceMark(store, path);
  };
  std::vector<Path> removed;
  std::vector<Path> staged;
  std::vector<Path> added;
  std::uint64_t fingerprint = 0;
  for (std::size_t i = 0; i < intent.steps.size(); ++i) {
    const auto& [from, to] = intent.steps[i];
    if (!from) continue;
    if (std::ranges::binary_search(removals, i)) {
      if (!is_restorable(*from)) continue;
      removed.push_back(*from);
      staged.push_back(to);
    } else if (may_be_restored && is_restorable(to)) {
      added.push_back(to);
      fingerprint += FingerprintOnceMoved(store.files, *from, to);
    }
  }
  std::vector<Resource> dropped;
  for (const CatalogChange& change : intent.changes) {
    if (const auto* drop = std::get_if<DropTable>(&change))
      dropped.push_back(TableResource(drop->name));
    if (const auto* put = std::get_if<PutTable>(&change))
      std::erase(dropped, TableResource(put->table.name));
    if (const auto* drop = std::get_if<DropDatabase>(&change))
      dropped.push_back(DatabaseResource(drop->name));
  }
  return {{"version", kTrashVersion},
          {"created", std::time(nullptr)},
          {"description", intent.description},
          {"resources", intent.resources},
          {"dropped", dropped},
          {"removed", removed},
          {"staged", staged},
          {"added", added},
          {"fingerprint", fingerprint}};
}

nlohmann::json ReadSummary(const Store& store, const Path& file) {
  nlohmann::json summary = nlohmann::json::parse(store.files.ReadAll(file), nullptr, false);
  if (!summary.is_object() || summary["version"] != kTrashVersion) {
    throw Error(
        {store.files.MachinePath(file), "this record is damaged, or a newer forage wrote it"});
  }
  return summary;
}

// They have a file of their own, which outlasts the summary when the entry is removed.
std::map<std::size_t, Path> WriteFarFolders(const Store& store, const Path& folder,
                                            const std::string& id,
                                            const std::vector<Path>& staged) {
  std::map<std::size_t, Path> far_folders;
  for (std::size_t i = 0; i < staged.size(); ++i) {
    const Path staging_root = staged[i].Parent();
    if (!AreOnOneDisk(store.files, staging_root, folder))
      far_folders[i] = staging_root.Parent() / (std::string(kFarFolderPrefix) + id);
  }
  if (far_folders.empty()) return {};
  store.files.Append(folder / "far", DocumentText(far_folders));
  store.files.Sync(folder / "far");
  return far_folders;
}

TrashEntry WithFarFolders(const Store& store, TrashEntry entry) {
  const Path file = entry.folder / "far";
  if (!store.files.Exists(file)) return entry;
  // A write that was cut off comes before any such folder.
  const nlohmann::json list = nlohmann::json::parse(store.files.ReadAll(file), nullptr, false);
  if (list.is_array()) list.get_to(entry.far_folders);
  return entry;
}

void FillDraft(const Store& store, const Path& folder) {
  const auto staged = ReadSummary(store, folder / "draft").at("staged").get<std::vector<Path>>();
  const TrashEntry entry = WithFarFolders(store, {.folder = folder});
  std::set<Path> filled = {folder};
  for (std::size_t i = 0; i < staged.size(); ++i) {
    const Path kept = entry.KeptPath(i);
    if (filled.insert(kept.Parent()).second) store.files.MakeFolders(kept.Parent());
    store.files.ResumeRename(staged[i], kept);
    if (!store.files.Exists(kept)) store.files.Rename(staged[i], kept);
  }
  for (const Path& each : filled) store.files.Sync(each);
  store.files.Replace(folder / "draft", folder / "summary");
  store.files.Sync(folder);
}

// Nothing for a draft, or for an entry that is being removed.
std::optional<TrashEntry> ReadEntry(const Store& store, const Path& folder) try {
  const nlohmann::json summary = ReadSummary(store, folder / "summary");
  return WithFarFolders(
      store,
      {folder, CommitOf(folder), summary.at("created"),
       TrashName(folder.Name()).ExpiresSeconds().value(), summary.at("description"),
       summary.at("resources"), summary.at("dropped"), summary.at("removed"), summary.at("emptied"),
       summary.at("added"), summary.at("fingerprint"), summary.value("label", "")});
} catch (const Error& error) {
  if (store.files.Exists(folder / "summary"))
    PrintMessage(fmt::format("Warning: {}", error.what()));
  return std::nullopt;
}

void RemoveEntry(const Store& store, const Path& folder) {
  store.files.Remove(folder / "summary");  // First, so that nobody restores half of it.
  RemoveFarFolders(store, WithFarFolders(store, {.folder = folder}));
  store.files.Remove(folder);
}

}  // namespace

std::uint64_t FileFingerprint(const FileSystem& files, const FileInfo& file) {
  // A move on S3 changes the time.
  return StableHash(fmt::format("{} {} {}", file.size_bytes,
                                files.IsOnMachine(file.path) ? file.modified_seconds : 0,
                                file.path.ToString()));
}

std::map<Path, Path> DraftTrashEntry(const Store& store, const Intent& intent,
                                     const std::vector<std::size_t>& removals,
                                     const TrashRequest& request, std::optional<Path>& draft) {
  const bool may_be_restored = !request.skips_trash && store.trash_hours.count() > 0 &&
                               DeservesTrash(store, intent, removals, request.keeps_machine_files);
  if (!may_be_restored && (!request.has_readers || removals.empty())) return {};
  const std::int64_t expires =
      may_be_restored ? std::time(nullptr) + std::chrono::seconds(store.trash_hours).count()
                      : kReadersOnlyExpiry;
  const Path folder = draft.emplace(TrashFolder(store) / TrashName::Of(expires, intent));
  store.files.MakeFolders(folder);
  nlohmann::json summary = DescribeCommit(store, intent, removals, may_be_restored);
  summary["emptied"] = request.emptied;
  summary["label"] = request.label;
  const auto staged = summary.at("staged").get<std::vector<Path>>();
  TrashEntry entry{.folder = folder};
  entry.far_folders = WriteFarFolders(store, folder, intent.id, staged);
  store.files.Append(folder / "draft", DocumentText(summary));
  std::vector<Path> written = {folder / "draft", folder};
  if (may_be_restored) {
    WriteIntent({.changes = ChangesThatUndo(store.catalog, intent.changes)},
                [&](std::string_view piece) { store.files.Append(folder / "catalog", piece); });
    written.push_back(folder / "catalog");
  }
  SyncTogether(store.files, written);
  std::map<Path, Path> kept;
  for (std::size_t i = 0; request.has_readers && i < staged.size(); ++i)
    kept.emplace(staged[i], entry.KeptPath(i));
  return kept;
}

std::optional<Path> FindTrashDraft(const Store& store, const std::string& id) {
  const std::vector<Path> found =
      FindTrashFolders(store, [&](const TrashName& name) { return name.CommitId() == id; });
  return found.empty() ? std::nullopt : std::optional(found.front());
}

void SettleTrashDraft(const Store& store, const Path& folder, bool is_committed) {
  if (!store.files.Exists(folder) || store.files.Exists(folder / "summary")) return;
  const auto is_being_read = [&] { return CommitsBeingRead(store).contains(CommitOf(folder)); };
  // It was filled and has been purged since, and readers may still need its files.
  if (is_committed && !store.files.Exists(folder / "draft") && is_being_read()) return;
  try {
    if (is_committed) return FillDraft(store, folder);
  } catch (const TransientError&) {
    throw;
  } catch (const Error& error) {
    if (is_being_read()) throw;  // The next command tries again.
    PrintMessage(fmt::format("Warning: the trash cannot keep what was removed: {}", error.what()));
  }
  RemoveEntry(store, folder);
}

std::vector<TrashEntry> ListTrash(const Store& store, const TrashSearch& search) {
  std::vector<std::string> tags = {""};
  std::ranges::transform(search.subjects, std::back_inserter(tags), TrashName::TagOf);
  const std::int64_t now = std::time(nullptr);
  std::vector<std::pair<std::string, Path>> found;
  for (const Path& folder : FindTrashFolders(store, [&](const TrashName& name) {
         const auto is_id = [&](const std::string& id) { return name.CommitId().ends_with(id); };
         return (search.subjects.empty() || std::ranges::count(tags, name.Tag()) > 0 ||
                 std::ranges::any_of(search.subjects, is_id)) &&
                name.ExpiresSeconds() > now;
       })) {
    found.emplace_back(CommitOf(folder), folder);
  }
  std::ranges::sort(found, std::greater());
  std::vector<TrashEntry> entries;
  for (const Path& folder : std::views::values(found)) {
    std::optional<TrashEntry> entry = ReadEntry(store, folder);
    if (entry && (!search.is_wanted || search.is_wanted(*entry)))
      entries.push_back(*std::move(entry));
    if (search.wants_only_newest && !entries.empty()) break;
  }
  return entries;
}

std::vector<CatalogChange> UndoingChanges(const Store& store, const TrashEntry& entry) {
  return ParseIntent(store.files.ReadAll(entry.folder / "catalog")).changes;
}

std::unique_ptr<FileLock> HoldTrash(const Store& store) {
  store.files.MakeFolders(store.control_folder);
  return AwaitLock(store, TrashLockFile(store), LockMode::kShared, "the trash",
                   [] { return "a command that empties it"; });
}

void RemoveFarFolders(const Store& store, const TrashEntry& entry) {
  for (const Path& folder : entry.far_folders | std::views::values) {
    if (folder.Name().starts_with(kFarFolderPrefix)) store.files.Remove(folder);
  }
}

void ExpireTrash(const Store& store) {
  const std::vector<Path> expired = FindExpiredTrash(store);
  if (expired.empty()) return;
  try {
    std::set<std::string> ids;
    for (const Path& folder : expired) ids.insert(CommitOf(folder));
    ids = UnneededCommits(store, std::move(ids));
    if (ids.empty()) return;
    const auto lock = store.files.TryLock(TrashLockFile(store), LockMode::kExclusive);
    if (!lock) return;
    for (const Path& folder : expired) {
      if (ids.contains(CommitOf(folder))) RemoveEntry(store, folder);
    }
  } catch (const Error& error) {
    PrintMessage(fmt::format("Warning: cannot empty the trash: {}", error.what()));
  }
}

void PurgeTrash(const Store& store, const std::vector<TrashEntry>& entries) {
  SweepReaders(store);
  if (entries.empty()) return;
  const auto lock = AwaitLock(store, TrashLockFile(store), LockMode::kExclusive, "the trash",
                              [] { return "forage restore"; });
  // A reader that ends from here on finds no summary, and deletes the rest itself.
  for (const TrashEntry& entry : entries) store.files.Remove(entry.folder / "summary");
  const std::set<std::string> being_read = CommitsBeingRead(store);
  for (const TrashEntry& entry : entries) {
    if (!being_read.contains(entry.id)) RemoveEntry(store, entry.folder);
  }
}

void RemoveItemsKeptForReaders(const Store& store, const std::set<std::string>& commit_ids) {
  const auto is_named = [&](const TrashName& name) {
    return commit_ids.contains(std::string(name.CommitId()));
  };
  for (const Path& folder : FindTrashFolders(store, is_named)) {
    if (TrashName(folder.Name()).ExpiresSeconds() == kReadersOnlyExpiry ||
        !store.files.Exists(folder / "summary")) {
      RemoveEntry(store, folder);
    }
  }
}

std::optional<std::string> CommitOfTrashItem(const Store& store, const Path& path) {
  return path.Parent() == TrashFolder(store) ? std::optional(CommitOf(path)) : std::nullopt;
}

}  // namespace forage
