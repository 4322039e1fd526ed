#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

#include "base/cancellation.h"
#include "base/text.h"
#include "connectors/interface/session_reuse.h"
#include "transfer/sync/sync_lock.h"
#include "transfer/sync/sync_run.h"
#include "transfer/sync/table_survey.h"

namespace forage {
namespace {

// The first pass finds what must be reloaded, and the second reloads it. What a later one finds
// has happened since the run began.
constexpr int kCatchUpPassesMax = 3;

void ThrowIfTablesFailed(const SyncState& state) {
  std::vector<std::string> failed;
  for (const auto& [name, table] : state.tables) {
    if (table.phase == TablePhase::kFailed) failed.push_back(name);
  }
  if (failed.empty()) return;
  throw WithFixToLeaveOut({.place = "table " + Printable(failed.front()),
                           .cause = state.tables.at(failed.front()).reason},
                          state, failed);
}

class CatchUpRun {
 public:
  CatchUpRun(SyncRun& run, const SyncRequest& request) : run_(run), request_(request) {}

  void Run() {
    ApplyLogBeforeReloads();
    run_.TakeReloadRequests();
    for (int pass = 1; pass <= kCatchUpPassesMax; ++pass) {
      if (!CopyTables() && pass > 1) break;
      ApplyLog();
    }
    run_.Save();
    run_.Publish({});
    ThrowIfTablesFailed(run_.state());
  }

 private:
  // Whether there were any. A table that is copied in this run has all that the run must bring.
  bool CopyTables() {
    const std::vector<std::string> names =
        run_.TablesToCopy([&](const std::string& name) { return !copied_.contains(name); });
    const SessionReuse reuse;
    for (const std::string& name : names) {
      if (!run_.state().tables.contains(name) || !run_.state().tables.at(name).NeedsCopy())
        continue;
      run_.Publish({.copying = name});
      copied_.insert(name);
      const CopyOutcome outcome =
          CopyTable(run_.context(), run_.state(), name, request_.shows_progress);
      if (outcome.failure && outcome.failure->kind() != ErrorKind::kFailure)
        outcome.failure->ThrowAt("table " + Printable(name));
      run_.TakeCopy(outcome);
    }
    return !names.empty();
  }

  // A reload passes over the changes that are waiting, and the kept tables would lack them.
  void ApplyLogBeforeReloads() {
    const SyncState& state = run_.state();
    if ((!state.choices.Keeps("history") && !state.choices.Keeps("changes")) ||
        !HasReloadRequests(run_.context().warehouse.store(), state.target))
      return;
    try {
      ApplyLog();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kFailure) throw;
      run_.Resume();  // The reload may be meant to pass over this. If not, it fails again.
    }
  }

  void ApplyLog() {
    constexpr int kConflictAttempts = 5;
    for (int attempt = 1;; ++attempt) {
      try {
        return TryToApplyLog();
      } catch (const CommitConflict&) {
        if (attempt == kConflictAttempts) throw;
        run_.Resume();
      }
    }
  }

  void TryToApplyLog() {
    if (run_.HasOldColumns()) run_.Save();
    FollowPace pace = request_.pace;
    pace.interval = std::chrono::days(366);
    // Each commit to a Hive table rewrites its files.
    if (!run_.state().choices.ShapeOf("").is_iceberg && !request_.has_commit_rows)
      pace.rows = std::numeric_limits<std::int64_t>::max();

    const std::int64_t began_micros = NowMicros();
    LogBatchReader reader(run_.context(), run_.state(), pace, run_.context().log.End());
    for (bool is_last = false; !is_last;) {
      std::optional<LogBatch> batch = reader.Next(std::chrono::seconds(1));
      if (!batch) {
        run_.Publish({.waiting_changes = reader.waiting_changes()});
        continue;
      }
      is_last = batch->is_last;
      if (is_last) batch->current_micros = std::max(batch->current_micros, began_micros);
      run_.Commit(*batch);
    }
  }

  SyncRun& run_;
  const SyncRequest& request_;
  std::set<std::string> copied_;
};

// Whether the follower has brought all that the source had at that moment.
bool HasFollowedTo(const ChangeLog& log, const SyncState& state, const LogPosition& end,
                   std::int64_t end_micros) {
  return log.HasReached(state.position, end) &&
         std::ranges::all_of(state.tables, [&](const auto& entry) {
           const SyncedTable& table = entry.second;
           return table.IsLive()
                      ? log.HasReached(state.PositionOf(table), end) && !table.renames
                      : table.phase != TablePhase::kWaiting || table.copied_micros >= end_micros;
         });
}

// A run of its own would copy them now, so the follower is asked to, once for each table. Returns
// whether it was.
bool HurryCopies(const Store& store, const SyncState& state, std::int64_t end_micros,
                 std::set<std::pair<std::string, std::int64_t>>& hurried) {
  bool has_new = false;
  for (const auto& [name, table] : state.tables) {
    if (table.NeedsCopy() && table.copied_micros < end_micros)
      has_new |= hurried.emplace(name, table.copies).second;
  }
  if (has_new) RequestReload(store, state.target, kTablesThatNeedCopies);
  return has_new;
}

// Nothing if the follower ends first.
std::optional<Report> AwaitFollower(Warehouse& warehouse, const SyncRequest& request) {
  const Store& store = warehouse.store();
  const std::unique_ptr<Input> input = OpenSyncSource(request.source, {});
  const std::shared_ptr<ChangeLog> log = ChangeLogOf(warehouse, *input);
  const std::int64_t end_micros = NowMicros();
  const LogPosition end = log->End();
  std::vector<std::string> reloads = request.reloads;
  std::set<std::pair<std::string, std::int64_t>> hurried;
  for (; IsFollowed(store, request.target); SleepUnlessCancelled(std::chrono::milliseconds(200))) {
    const bool has_requests = HasReloadRequests(store, request.target);
    const std::optional<SyncState> state = ReadSyncState(store, request.target);
    if (!state) continue;
    if (!HaveSamePath(state->source, input->facts().name) ||
        state->choices.With(request.choices).values() != state->choices.values()) {
      throw Error({SyncTargetName(request.target),
                   "its follower has another source or other options", "stop the follower first"});
    }
    if (!reloads.empty()) {
      for (const std::string& name : TablesMatching(std::exchange(reloads, {}), *state))
        RequestReload(store, request.target, name);
      continue;
    }
    if (HurryCopies(store, *state, end_micros, hurried) || has_requests ||
        !HasFollowedTo(*log, *state, end, end_micros))
      continue;
    ThrowIfTablesFailed(*state);
    return Report{.target = SyncTargetName(request.target),
                  .unit = "change",
                  .fields = SyncStateJson(*state, ReadActivity(store, request.target)),
                  .headline = "The follower has caught up."};
  }
  return std::nullopt;
}

}  // namespace

Report CatchUp(Warehouse& warehouse, const SyncRequest& request, const SyncListener& listener) {
  std::unique_ptr<FileLock> lock;
  while (!(lock = LockSyncUnlessFollowed(warehouse.store(), request.target))) {
    if (!request.waits_for_follower) throw AlreadyFollowed(request.target);
    if (std::optional<Report> report = AwaitFollower(warehouse, request)) return std::move(*report);
  }
  SyncRun run(warehouse, request, listener, std::move(lock), /*is_following=*/false);
  try {
    CatchUpRun(run, request).Run();
  } catch (const Error& error) {
    run.Publish({.error = Printable(error.what())});
    if (!run.has_changed_tables()) throw;
    const std::string cause = error.kind() == ErrorKind::kCancelled ? "interrupted" : error.what();
    throw CommitUnknown({.cause = cause, .fix = "what was committed stays, and a rerun goes on"});
  }
  return run.Total();
}

}  // namespace forage
