#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "base/cancellation.h"
#include "base/deadline.h"
#include "base/job.h"

namespace forage::engine {

// Stops a query at a request to cancel, at its deadline, or when told to. DuckDB stops between
// vectors, and kernels between rows. If a single step of a library goes on for seconds after a
// request to cancel the whole process, that ends, as it does at a second signal.
class QueryStopper {
 public:
  // Marks a call into DuckDB for as long as it lives.
  class Call {
   public:
    explicit Call(QueryStopper& stopper) : calls_(stopper.calls_) { ++calls_; }
    ~Call() { --calls_; }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

   private:
    std::atomic<int>& calls_;
  };

  // `interrupt` is called on other threads, any number of times. `check` throws for any other cause
  // of a Stop().
  QueryStopper(std::optional<Deadline> deadline, std::function<void()> interrupt,
               std::function<void()> check);

  // From any thread. ThrowIfStopped() then calls CheckCauses().
  void Stop();

  // Throws Cancelled, TimedOut, or what `check` throws. It is cheap enough to call for each row.
  void ThrowIfStopped() const {
    if (may_be_stopped_.load(std::memory_order_relaxed)) [[unlikely]] {
      CheckCauses();
    }
  }
  // The same, but it also sees a deadline whose alarm has not rung yet.
  void CheckCauses() const;

 private:
  void WatchCancelledCalls();

  const Job& job_ = Job::Current();  // DuckDB's threads work for no job of their own.
  std::optional<Deadline> deadline_;
  std::function<void()> interrupt_;
  std::function<void()> check_;
  std::atomic<bool> may_be_stopped_ = false;
  std::atomic<int> calls_ = 0;
  Deadline::Clock::time_point stuck_since_;  // Only the watchdog's thread uses it once that runs.
  std::optional<OnDeadline> alarm_;
  std::optional<OnDeadline> watchdog_;
  OnCancel on_cancel_;
};

}  // namespace forage::engine
