#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/job.h"
#include "transfer/follow.h"
#include "transfer/sync/apply/table_changes.h"
#include "transfer/sync/sync_context.h"
#include "transfer/sync/sync_state.h"

namespace forage {

// What the log has for one commit. It ends between two of the source's transactions.
struct LogBatch {
  // What has happened to one table, in this order.
  struct OfTable {
    std::unique_ptr<TableChanges> changes;  // In the definition that the table had before.
    bool is_truncated = false;
    std::optional<std::string> definition;
    std::optional<ColumnRenames> renames;   // Set if its columns are no longer the same.
    std::optional<std::int64_t> row_count;  // As in LogEvent.
    std::string end_reason;                 // If not empty, the log has no more of the table.
  };

  std::map<std::string, OfTable> tables;
  std::optional<LogPosition> position;  // Nothing if no part of the log was read.
  std::int64_t current_micros = 0;      // As SyncState's.
  bool may_have_new_tables = false;
  bool is_last = false;
  std::vector<std::string> notes;
};

// Reads the live tables' changes on a thread of its own, so the next batch grows while one is being
// committed. Use it from one thread.
class LogBatchReader {
 public:
  // With no `until`, it goes on for ever.
  LogBatchReader(const SyncContext& context, const SyncState& state, const FollowPace& pace,
                 std::optional<LogPosition> until);
  ~LogBatchReader();

  // Nothing if no batch is due within that time. Call it no more after the last, or a failure.
  std::optional<LogBatch> Next(std::chrono::milliseconds timeout);
  // Has the present batch end soon, even if it is empty.
  void Cut() { is_cut_ = true; }

  std::int64_t waiting_changes() const { return waiting_changes_; }
  // The last time at which the log held nothing that had not been taken. May be 0.
  std::int64_t idle_micros() const { return idle_micros_; }

 private:
  using Clock = LogReader::Clock;

  void StartReading();
  LogBatch ReadBatch();
  // Whether the batch ends at this boundary.
  bool AddBoundary(const LogEvent& event, LogBatch& batch);
  void AddTableEvent(const LogEvent& event, LogBatch::OfTable& table);

  const SyncContext context_;
  const SyncChoices choices_;
  const FollowPace pace_;
  const std::optional<LogPosition> until_;
  std::map<std::string, LoggedTable> definitions_;  // Of the tables that it still follows.
  LogPosition start_;                               // Of the present batch.
  Clock::time_point due_;
  bool has_ended_batch_ = false;

  std::atomic<bool> is_awaited_ = false;
  std::atomic<bool> is_cut_ = false;
  std::atomic<std::int64_t> waiting_changes_ = 0;
  std::atomic<std::int64_t> idle_micros_ = 0;

  Job job_;
  std::unique_ptr<LogReader> reader_;
  std::future<LogBatch> next_;
};

}  // namespace forage
