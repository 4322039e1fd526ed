#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commit/intent.h"
#include "commit/store.h"

namespace forage {

// The suffix of the record says how far its commit has come.
enum class CommitState { kIntended, kMoved, kUndoing, kDone };

// One transaction's files in the journal. Its lock tells a live writer from a dead one.
class JournalEntry {
 public:
  JournalEntry(const Store& store, const std::string& id, std::unique_ptr<FileLock> lock);

  static Path Folder(const Store& store) { return store.control_folder / "journal"; }
  static Path LockFile(const Store& store, const std::string& id);

  // Call it before the folder is made, so that no crash can leave one that is not listed.
  void ListStagingRoot(const Path& folder);

  std::vector<Path> StagingRoots() const;

  // The same for a swap folder, which Clear() removes unless the commit has come to kMoved.
  void ListSwapFolder(const Path& folder);

  Path DraftFile() const;
  // Returns its size in bytes.
  std::int64_t WriteDraft(const Intent& intent);
  void RemoveDraft();
  // The commit point: once the draft is the record, the next command finishes the commit.
  void Record();
  void Advance(CommitState from, CommitState to);
  // Atomically, in the state kMoved.
  void ReplaceRecord(const Intent& intent);

  // Empty before the commit point.
  std::optional<CommitState> State() const;
  Intent ReadIntent(CommitState state) const;
  // Without the id, the steps and the changes.
  Intent ReadHeader(CommitState state) const;

  void RemoveRecord(CommitState state);

  // The folder of the commit's entry in the trash, if it may have one.
  std::optional<Path>& trash_draft() { return trash_draft_; }

  // Moves the replaced files to the trash, and removes the staging roots and then the entry. An
  // append's record becomes its receipt.
  void Clear();

 private:
  Path RecordFile(CommitState state) const;
  std::vector<Path> ListedFolders(std::string_view suffix) const;

  Store store_;
  FileSystem& files_;
  Path stem_;
  std::unique_ptr<FileLock> lock_;
  std::optional<Path> trash_draft_;
  bool has_listed_root_ = false;
};

// Finishes or discards what dead writers left. Call it after locking `needed`: on return, no
// half-made commit involves those resources. A failure that involves none of them is only reported.
void Recover(const Store& store, const std::vector<Resource>& needed);

}  // namespace forage
