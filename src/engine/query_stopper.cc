#include "engine/query_stopper.h"

#include <unistd.h>

#include <utility>

#include "base/console.h"

namespace forage::engine {

QueryStopper::QueryStopper(std::optional<Deadline> deadline, std::function<void()> interrupt,
                           std::function<void()> check)
    : deadline_(deadline),
      interrupt_(std::move(interrupt)),
      check_(std::move(check)),
      on_cancel_([this] {
        may_be_stopped_ = true;
        if (watchdog_) return;
        stuck_since_ = Deadline::Clock::now();
        watchdog_.emplace(Deadline(std::chrono::seconds(0)), [this] { WatchCancelledCalls(); });
      }) {
  if (!deadline_) return;
  alarm_.emplace(*deadline_, [this] { Stop(); });
}

void QueryStopper::Stop() {
  may_be_stopped_ = true;
  interrupt_();
}

void QueryStopper::CheckCauses() const {
  if (job_.is_cancelled()) throw Cancelled();
  if (deadline_) deadline_->ThrowIfPassed();
  check_();
}

void QueryStopper::WatchCancelledCalls() {
  constexpr auto kGrace = std::chrono::seconds(3);
  const auto now = Deadline::Clock::now();
  if (calls_ == 0 || !job_.is_cancelled()) {
    stuck_since_ = now;
    return;
  }
  interrupt_();
  if (now - stuck_since_ < kGrace || !Job::OfProcess().is_cancelled()) return;
  PrintMessage(
      "forage: interrupted; the query did not stop by itself, so the next command clears up");
  _exit(3);
}

}  // namespace forage::engine
