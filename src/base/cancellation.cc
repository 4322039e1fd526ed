#include "base/cancellation.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "base/job.h"

namespace forage {
namespace {

struct CancelState {
  std::atomic<bool> asked_to_end = false;
  std::mutex mutex;
  std::condition_variable changed;
  std::list<std::function<void()>> wakers;  // Each acts only if its own job is cancelled.
};

// Never destroyed: the signal thread outlives main.
CancelState& TheCancelState() {
  static auto* state = new CancelState;
  return *state;
}

void AwaitSignals(sigset_t signals) {
  // `timeout` and terminals deliver one signal twice, to the process and to its group.
  constexpr auto kEcho = std::chrono::milliseconds(500);
  auto first_signal_at = std::chrono::steady_clock::now();
  for (int number = 0; sigwait(&signals, &number) == 0;) {
    if (number != SIGINT) TheCancelState().asked_to_end = true;
    if (!IsCancelled()) {
      first_signal_at = std::chrono::steady_clock::now();
      Job::OfProcess().Cancel();
    } else if (std::chrono::steady_clock::now() - first_signal_at > kEcho) {
      _exit(3);
    }
  }
}

}  // namespace

void CancelOnSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited = {};
    sigaction(number, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaddset(&signals, number);  // nohup stays in force.
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A closed pipe or a file size limit must surface as an error, so that staged files are removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::thread(AwaitSignals, signals).detach();
}

void Job::Cancel() {
  CancelState& state = TheCancelState();
  const std::lock_guard lock(state.mutex);
  is_cancelled_ = true;
  for (const auto& wake : state.wakers) wake();
  state.changed.notify_all();
}

void RequestCancel() { Job::Current().Cancel(); }

void ResetCancel() { Job::Current().Resume(); }

bool IsCancelled() { return Job::Current().is_cancelled(); }

bool IsAskedToEnd() { return TheCancelState().asked_to_end; }

void ThrowIfCancelled() {
  if (IsCancelled()) throw Cancelled();
}

void SleepUnlessCancelled(std::chrono::nanoseconds duration) {
  CancelState& state = TheCancelState();
  std::unique_lock lock(state.mutex);
  if (state.changed.wait_for(lock, duration, IsCancelled)) throw Cancelled();
}

OnCancel::OnCancel(std::function<void()> wake) {
  CancelState& state = TheCancelState();
  const std::lock_guard lock(state.mutex);
  entry_ = state.wakers.insert(state.wakers.end(), InThisJob([wake = std::move(wake)] {
                                 if (IsCancelled()) wake();
                               }));
  (*entry_)();
}

OnCancel::~OnCancel() {
  CancelState& state = TheCancelState();
  const std::lock_guard lock(state.mutex);
  state.wakers.erase(entry_);
}

}  // namespace forage
