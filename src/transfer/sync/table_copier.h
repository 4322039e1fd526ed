#pragma once

#include <chrono>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/job.h"
#include "transfer/sync/sync_context.h"
#include "transfer/sync/sync_state.h"

namespace forage {

struct CopyOutcome {
  std::string table;
  Report report;
  std::optional<std::int64_t> replaced_snapshot;  // Of an Iceberg table that was reloaded.
  std::optional<Error> failure;
  std::chrono::microseconds duration{};  // Of a failure's attempts.
};

// Refuses a target or a partitioning that the table's copy would refuse. It changes nothing.
void RehearseCopy(const SyncContext& context, const SyncState& state, const std::string& table);

// Copies or reloads one table, in a commit of its own. ReconcileTable() then makes it live. It
// throws only if it is cancelled.
CopyOutcome CopyTable(const SyncContext& context, const SyncState& state, const std::string& table,
                      bool shows_progress);

// Copies tables one after another on a thread of its own, so that the others go on following.
class BackgroundCopier {
 public:
  BackgroundCopier(const SyncContext& context, SyncState state, std::vector<std::string> tables);
  // Cancels the rest.
  ~BackgroundCopier();

  // Whether the table's outcome has yet to be taken.
  bool Holds(const std::string& table) const;
  // Empty once all are done.
  std::string CurrentTable() const;
  bool HasOutcomes() const;
  std::vector<CopyOutcome> TakeOutcomes();
  // Whether all outcomes have been taken.
  bool IsSpent() const { return taken_ == tables_.size(); }

 private:
  void CopyAll(const SyncContext& shared, const Settings& settings);

  const SyncState state_;
  const std::vector<std::string> tables_;
  std::size_t taken_ = 0;
  mutable std::mutex mutex_;  // Guards the outcomes.
  std::vector<CopyOutcome> outcomes_;
  Job job_;
  std::future<void> thread_;
};

}  // namespace forage
