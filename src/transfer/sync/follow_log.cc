#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/duration.h"
#include "base/text.h"
#include "transfer/sync/sync_lock.h"
#include "transfer/sync/sync_run.h"

namespace forage {
namespace {

// A table is being reloaded for at most a tenth of the time, however often it needs to be.
constexpr std::int64_t kPausePerCopyTime = 9;
constexpr std::chrono::seconds kPauseAfterCopyMin(2);
constexpr std::chrono::seconds kPauseAfterFailedCopy(60);
constexpr std::chrono::seconds kSilentPauseMax(60);
constexpr std::chrono::seconds kDriftCheckPeriod(60);
constexpr std::chrono::seconds kLastReadTimeMax(2);

class LogFollower {
 public:
  LogFollower(SyncRun& run, const FollowPace& pace) : run_(run), pace_(pace) {}

  void Run() {
    for (bool is_first = true; !IsCancelled(); is_first = false) {
      try {
        if (!is_first) {
          SleepUnlessCancelled(std::chrono::seconds(1));
          run_.Resume(is_being_copied_);
        }
        while (true) ReadUntilTablesChange();
      } catch (const Error& error) {
        if (IsCancelled()) break;
        // The tables tell how far a commit has come, so an unknown outcome is no obstacle.
        if (error.kind() != ErrorKind::kTransient && error.kind() != ErrorKind::kCommitUnknown)
          throw;
        Warn(error);
      }
    }
    copier_.reset();
    ResetCancel();
    CommitWhatHasArrived();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void Warn(const Error& error) {
    const std::string text = Printable(error.what());
    if (text != warning_) PrintMessage(fmt::format("Warning: {}. Trying again.", text));
    run_.Publish({.error = warning_ = text});
  }

  // A table that has been copied needs a new reader, which starts at its position.
  void ReadUntilTablesChange() {
    run_.Save();
    LogBatchReader reader(run_.context(), run_.state(), pace_, std::nullopt);
    warning_.clear();
    const Clock::time_point started = Clock::now();
    while (true) {
      ThrowIfCancelled();
      LookAround(reader);
      const bool takes_copies =
          copier_ && copier_->HasOutcomes() &&
          (copier_->CurrentTable().empty() || Clock::now() > started + pace_.interval);
      if (takes_copies) reader.Cut();
      const std::optional<LogBatch> batch = reader.Next(std::chrono::milliseconds(100));
      if (batch) run_.Commit(*batch);
      if (batch && takes_copies) break;
    }
    TakeCopies();
  }

  void LookAround(const LogBatchReader& reader) {
    const Clock::time_point now = Clock::now();
    if (now >= next_drift_check_) {
      next_drift_check_ = now + kDriftCheckPeriod;
      run_.FindUnloggedChanges();
    }
    if (now >= next_request_check_) {
      next_request_check_ = now + std::chrono::seconds(1);
      for (const std::string& name : run_.TakeReloadRequests(is_being_copied_))
        retry_at_.erase(name);
    }
    if (!copier_) StartCopies();
    run_.Publish({.copying = copier_ ? copier_->CurrentTable() : "",
                  .waiting_changes = reader.waiting_changes(),
                  .current_micros = reader.idle_micros()});
  }

  void StartCopies() {
    std::vector<std::string> due;
    std::vector<std::string> names = run_.TablesToCopy([&](const std::string& name) {
      if (Clock::now() < retry_at_[name] || PausesAfterLastCopy(name)) return false;
      due.push_back(name);
      return true;
    });
    // Until an outcome says otherwise. A table whose name is refused gets none.
    for (const std::string& name : due) retry_at_[name] = Clock::now() + kPauseAfterFailedCopy;
    if (!names.empty()) copier_.emplace(run_.context(), run_.state(), std::move(names));
  }

  bool PausesAfterLastCopy(const std::string& name) {
    using std::chrono::microseconds;
    const SyncedTable& table = run_.state().tables.at(name);
    const microseconds left =
        microseconds(table.copied_micros + table.copy_micros - NowMicros()) +
        std::max<microseconds>(microseconds(kPausePerCopyTime * table.copy_micros),
                               kPauseAfterCopyMin);
    if (left > kSilentPauseMax && told_of_pause_.insert(name).second) {
      PrintMessage(fmt::format(
          "{}: to spare the source, its reload waits {}. A run with --catch-up starts it at once.",
          Printable(run_.state().TargetOf(name).ToString()),
          DurationText(std::chrono::ceil<std::chrono::minutes>(left))));
    }
    return left.count() > 0;
  }

  void TakeCopies() {
    const std::vector<CopyOutcome> outcomes = copier_->TakeOutcomes();
    if (copier_->IsSpent()) copier_.reset();
    for (const CopyOutcome& outcome : outcomes) {
      retry_at_.erase(outcome.table);
      told_of_pause_.erase(outcome.table);
      if (!outcome.failure) continue;
      const bool may_pass = outcome.failure->kind() == ErrorKind::kTransient;
      retry_at_[outcome.table] =
          Clock::now() +
          std::max<Clock::duration>(kPausePerCopyTime * outcome.duration,
                                    may_pass ? kPauseAfterCopyMin : kPauseAfterFailedCopy);
      if (may_pass) Warn(outcome.failure->At("table " + Printable(outcome.table)));
    }
    for (const CopyOutcome& outcome : outcomes) run_.TakeCopy(outcome);
  }

  // The signal has cut the read short, so this reads again what it had in hand.
  void CommitWhatHasArrived() {
    try {
      run_.Resume();
      run_.Save();
      const FollowPace pace{.interval = kLastReadTimeMax, .rows = pace_.rows};
      const Clock::time_point end = Clock::now() + kLastReadTimeMax;
      LogBatchReader reader(run_.context(), run_.state(), pace, run_.context().log.End());
      for (bool is_last = false; !is_last;) {
        const std::optional<LogBatch> batch = reader.Next(kLastReadTimeMax);
        if (!batch) continue;
        run_.Commit(*batch);
        is_last = batch->is_last || Clock::now() >= end;
      }
      run_.Publish({});
    } catch (const Error& error) {
      if (!IsCancelled() && error.kind() != ErrorKind::kTransient) throw;
      if (!IsCancelled()) PrintMessage(fmt::format("Warning: {}.", error.what()));
    }
  }

  SyncRun& run_;
  const FollowPace& pace_;
  std::optional<BackgroundCopier> copier_;
  const SyncRun::TableTest is_being_copied_ = [this](const std::string& name) {
    return copier_ && copier_->Holds(name);
  };
  std::map<std::string, Clock::time_point> retry_at_;  // Of the tables whose copy has been tried.
  std::set<std::string> told_of_pause_;
  Clock::time_point next_drift_check_ = Clock::now() + kDriftCheckPeriod;
  Clock::time_point next_request_check_;
  std::string warning_;  // The last one, which is not repeated.
};

}  // namespace

Report FollowLog(Warehouse& warehouse, const SyncRequest& request, const SyncListener& listener) {
  std::unique_ptr<FileLock> lock = LockSyncUnlessFollowed(warehouse.store(), request.target);
  if (lock == nullptr) throw AlreadyFollowed(request.target);
  SyncRun run(warehouse, request, listener, std::move(lock), /*is_following=*/true);
  try {
    LogFollower(run, request.pace).Run();
  } catch (const Error& error) {
    run.Publish({.error = Printable(error.what())});
    throw;
  }
  return run.Total();
}

}  // namespace forage
