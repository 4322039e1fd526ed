#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "commit/journal.h"
#include "commit/locks.h"
#include "commit/once.h"
#include "commit/read_snapshot.h"
#include "commit/space_reserve.h"
#include "commit/store.h"

namespace forage {

// A change to a table that other programs commit to as well.
class PendingSwap {
 public:
  virtual ~PendingSwap() = default;

  // Writes and syncs what the change needs. It is called again after each conflict, and then throws
  // CommitConflict if the change cannot follow the other program's. Nothing if there is no change.
  virtual std::optional<PutTable> Plan() = 0;
  // The commit is durable, so this must not throw.
  virtual void Committed() = 0;
  // The swap surely has not been made, and never will be, so what Plan() wrote can go. If neither
  // of these two is called, the outcome is unknown.
  virtual void Discarded() {}
};

// Changes to files and to the catalog that happen all together or not at all, whenever the process
// dies. Until Commit() it only plans; destroying it before then removes what was staged.
// docs/storage.md describes the protocol. Use it from one thread at a time.
class Transaction {
 public:
  struct Options {
    // Names this writer to those who wait for it. No secrets.
    std::string description;
    // Equal for every run of one append. The constructor passes it to Receipts::Check().
    std::string token;
    // If an interrupted run with the same token had this too, the append is skipped unasked.
    std::string batch;
    // The user's key for the first resource, which is a table. The commit records it, and with a
    // key that is on record the constructor throws AlreadyCommitted.
    std::string once;
    // The same for a key that only one statement of one pipeline's run has, whatever it changes.
    std::string statement_key;
    // The rows of the files that the commit removes are not carried over into its new files.
    bool discards_rows = false;
    // The commit only deletes, and may use the space that is held back for a full disk.
    bool frees_space = false;
  };

  // Waits for other writers of the resources. Look the resources up only afterwards.
  Transaction(const Store& store, std::vector<Resource> resources, Options options);
  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  // Unique, and safe in a file name. Later transactions sort later.
  const std::string& id() const { return intent_.id; }

  // A new, empty, hidden folder from which files can be moved into `target`, which need not exist.
  // The caller syncs the files that it writes there.
  Path NewStagingFolder(const Path& target);
  // A new folder in `parent`, for files that are written in their final place because only a swap
  // makes them visible. It is removed unless the swap may have been made. Several threads may call
  // this at once, and one parent always gives the same folder.
  Path NewSwapFolder(const Path& parent);

  // These take effect in Commit(), in the order of the calls.
  void MakeFolder(const Path& folder);          // With its parents, if missing.
  void Move(const Path& from, const Path& to);  // `to` must be free by then; parents are made.
  void Remove(const Path& path);                // A file or folder; a missing one is no error.
  // Removes all that a folder holds, except what forage itself has staged there.
  void Empty(const Path& folder);
  void Change(CatalogChange change);
  // A table has at most one. They come after all other changes.
  PendingSwap& AddSwap(const TableName& table, std::unique_ptr<PendingSwap> swap);
  PendingSwap* FindSwap(const TableName& table) const;
  // What is removed goes to the trash, unless this is called.
  void SkipTrash();
  // Files on the machine go to the trash too, though the commit changes no table.
  void KeepTrash() { keeps_trash_ = true; }
  // Becomes TrashEntry::label.
  void LabelTrash(std::string label) { trash_label_ = std::move(label); }

  // Whether the path will exist after the steps planned so far.
  bool WillExist(const Path& path) const;

  // On return the changes are durable and visible. Throws CommitUnknown if a failure could be
  // neither finished nor undone for now; any other Error means that nothing changed.
  void Commit();

  // For a change to the paths that the caller makes itself, in place of Commit(). True if no reader
  // uses them, and new ones then wait until this is destroyed. Otherwise the change must be planned
  // and committed.
  bool TryToKeepReadersOut(const std::vector<Path>& paths);

 private:
  Path NewNameIn(const Path& staging_root);
  Path StagingRootIn(const Path& folder);
  void SyncStagingFolders();
  void PlanRename(const Path& from, const Path& to);
  void PlanSwaps();
  void PinDroppedTables();
  void ApplyChanges();
  void PlanSwapsAgain(const Error& conflict, int attempt);
  void DiscardSwaps();
  void PlanMarksOfChangedTables();
  void PlanMark(const Path& mark);
  void PlanReceipts();
  bool NotifyReadersAndDraftTrash();
  [[noreturn]] void Abandon(const std::exception& failure);

  Store store_;
  Options options_;
  SpaceReserve reserve_;
  Locks writer_locks_;
  Intent intent_;
  std::unique_ptr<JournalEntry> entry_;
  std::map<TableName, std::unique_ptr<PendingSwap>> swaps_;
  std::size_t planned_swaps_ = 0;  // They are the last of the intent's changes.
  std::set<TableName> swapped_;    // Those that a PartialCommit has named.
  bool may_have_swapped_ = false;
  std::mutex swap_folders_mutex_;
  std::set<Path> staged_in_;  // The folders that hold a staging root.
  // The last step that touches each path.
  std::map<Path, std::size_t> last_steps_;
  std::vector<std::size_t> removals_;  // Positions in the steps.
  std::vector<Path> emptied_;
  bool skips_trash_ = false;
  bool keeps_trash_ = false;
  std::string trash_label_;
  int names_used_ = 0;
  bool is_left_to_recovery_ = false;
  bool sweeps_readers_ = false;
};

// Whether a ReadSnapshot may be using any of the paths.
bool HasReaders(const Store& store, const std::vector<Path>& paths);

}  // namespace forage
