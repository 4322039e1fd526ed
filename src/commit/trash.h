#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "commit/intent.h"
#include "commit/store.h"

// What commits have removed, and how to put it back. docs/storage.md has the layout.
namespace forage {

struct TrashEntry {
  Path folder;
  std::string id;  // The commit's.
  std::int64_t created_seconds = 0;
  std::int64_t expires_seconds = 0;
  std::string description;
  std::vector<Resource> resources;
  std::vector<std::string> dropped;  // The resources of the tables and databases that it dropped.
  std::vector<Path> removed;         // In order. Each is kept as KeptPath() of its index.
  std::vector<Path> emptied;
  std::vector<Path> added;
  std::uint64_t added_fingerprint = 0;  // Of the files that the commit added.
  std::string label;                    // The kind of commit, where its writer has named one.
  // A rename cannot reach the trash from another disk. Such paths are kept in a hidden folder near
  // where they were, which this gives by their index.
  std::map<std::size_t, Path> far_folders;

  Path KeptPath(std::size_t index) const {
    return (far_folders.contains(index) ? far_folders.at(index) : folder) / std::to_string(index);
  }
};

// Adding these up for several files stands for all of them.
std::uint64_t FileFingerprint(const FileSystem& files, const FileInfo& file);

struct TrashRequest {
  bool skips_trash = false;
  bool keeps_machine_files = false;
  // What would not go to the trash is then kept all the same, in an entry that is never listed.
  bool has_readers = false;
  std::vector<Path> emptied;
  std::string label;
};

// Before the commit point: writes a draft of the entry, if the commit removes anything of a user's.
// `removals` are positions in the intent's steps. For a commit with readers, it returns where each
// path in the staging folder will be kept. It sets `draft` to the entry's folder before it makes
// that.
std::map<Path, Path> DraftTrashEntry(const Store& store, const Intent& intent,
                                     const std::vector<std::size_t>& removals,
                                     const TrashRequest& request, std::optional<Path>& draft);
// That folder, for a commit whose writer has died.
std::optional<Path> FindTrashDraft(const Store& store, const std::string& id);
// After a commit, moves what it removed into its draft, which becomes an entry. Otherwise it
// removes the draft. It may be killed and repeated.
void SettleTrashDraft(const Store& store, const Path& folder, bool is_committed);

struct TrashSearch {
  // Tables' resources and ends of commits' ids. Entries about anything else may be left out unread.
  std::vector<std::string> subjects;
  std::function<bool(const TrashEntry&)> is_wanted;  // Empty for all.
  bool wants_only_newest = false;
};

// The newest first, without those that have expired.
std::vector<TrashEntry> ListTrash(const Store& store, const TrashSearch& search = {});
// The changes that give the catalog back its state before the entry's commit.
std::vector<CatalogChange> UndoingChanges(const Store& store, const TrashEntry& entry);

// While it lives, no entry is deleted.
std::unique_ptr<FileLock> HoldTrash(const Store& store);
// For an entry that has been restored.
void RemoveFarFolders(const Store& store, const TrashEntry& entry);
// Deletes the entries that have expired, unless the trash is in use or a reader needs them.
void ExpireTrash(const Store& store);
// The entries are gone at once. The files that a reader needs go when it ends.
void PurgeTrash(const Store& store, const std::vector<TrashEntry>& entries);
// Deletes these commits' entries if only readers have kept them.
void RemoveItemsKeptForReaders(const Store& store, const std::set<std::string>& commit_ids);

// The commit's id, if the path is the folder of an entry.
std::optional<std::string> CommitOfTrashItem(const Store& store, const Path& path);

}  // namespace forage
