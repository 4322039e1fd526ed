#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "transfer/sync/batch_commit.h"
#include "transfer/sync/sync.h"
#include "transfer/sync/table_copier.h"

namespace forage {

// The steps that catching up and following share. It holds the target's lock and its state.
class SyncRun {
 public:
  using TableTest = std::function<bool(const std::string& table)>;

  // Refuses a source or a choice that does not fit the target, and changes nothing. The arguments
  // must outlive it.
  SyncRun(Warehouse& warehouse, const SyncRequest& request, const SyncListener& listener,
          std::unique_ptr<FileLock> lock, bool is_following);

  const SyncContext& context() const { return *context_; }
  const SyncState& state() const { return state_; }

  // Takes up the work from what is committed, at the start and after any failure. The tables that
  // `is_being_copied` accepts are left alone.
  void Resume(const TableTest& is_being_copied = nullptr);
  // Finds what the log does not tell: a copy that someone else has changed, or a table that a new
  // grant has shown.
  void FindUnloggedChanges();
  // Has the tables that RequestReload() names wait for a copy, and returns them. A copy under way
  // may be older than the request, which therefore stays.
  std::vector<std::string> TakeReloadRequests(const TableTest& is_being_copied = nullptr);

  void Commit(const LogBatch& batch);
  // The tables that need a copy, and that `is_due` accepts. Those that cannot have one now fail.
  std::vector<std::string> TablesToCopy(const TableTest& is_due);
  void TakeCopy(const CopyOutcome& outcome);
  // Commits what the other steps have changed in the state, and gives tables their new columns.
  void Save();
  // Whether a table still lacks its new columns. Save() must then come before any batch.
  bool HasOldColumns() const;

  // Tells other processes and the listener.
  void Publish(SyncActivity activity);
  bool has_changed_tables() const { return has_changed_tables_; }
  Report Total() const;

 private:
  void Begin(const SyncRequest& request);
  void CheckSource(const std::string& address);
  bool KeepsPosition(const SyncRequest& request) const;
  void Survey();
  void ReloadAtOnce(const std::vector<std::string>& names);
  void RehearseCopies(const std::optional<SyncChoices>& earlier);
  bool HasUnsavedWork() const;
  void CommitNow(const LogBatch& batch);
  void Tell(Report report);
  void TellOfPhases();

  Warehouse& warehouse_;
  const SyncListener& listener_;
  const std::unique_ptr<FileLock> lock_;
  std::unique_ptr<Input> input_;
  std::shared_ptr<ChangeLog> log_;
  SpoolBudget budget_;
  std::optional<SyncContext> context_;

  SyncState state_;
  std::optional<SyncState> saved_;           // As it is committed.
  std::map<std::string, SyncedTable> told_;  // As the user was last told of them.
  SyncActivity activity_;
  std::chrono::steady_clock::time_point published_at_;
  Report total_;
  bool has_changed_tables_ = false;
};

}  // namespace forage
