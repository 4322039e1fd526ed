#include "base/deadline.h"

#include "base/job.h"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>
#include <utility>

namespace forage {

void Deadline::ThrowIfPassed() const {
  if (Clock::now() < at_) return;
  throw TimedOut({.cause = fmt::format("stopped at the time limit of {} s", allowed_.count())});
}

OnDeadline::OnDeadline(const Deadline& deadline, std::function<void()> wake)
    : thread_([first = deadline.at(), wake = std::function<void()>(InThisJob(std::move(wake)))](
                  const std::stop_token& stop) {
        std::mutex mutex;
        std::condition_variable_any stopped;
        std::unique_lock lock(mutex);
        for (auto next = first;
             !stopped.wait_until(lock, stop, next, [&] { return stop.stop_requested(); });
             next = Deadline::Clock::now() + std::chrono::milliseconds(50)) {
          wake();
        }
      }) {}

}  // namespace forage
