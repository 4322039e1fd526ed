#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <utility>

#include "base/error.h"

namespace forage {

class Cancelled : public Error {
 public:
  Cancelled() : Cancelled({.cause = "interrupted; nothing was changed"}) {}
  explicit Cancelled(ErrorText text) : Error(std::move(text), ErrorKind::kCancelled) {}
};

// Turns SIGINT, SIGTERM and SIGHUP into a request to cancel every job. A second signal ends the
// process at once, which the journal makes safe. Call it before any thread starts.
void CancelOnSignals();

// These concern the calling thread's job (job.h).
void RequestCancel();
// Lets a shell go on with its next statement.
void ResetCancel();
bool IsCancelled();
// True after SIGTERM or SIGHUP, which a shell does not outlive as it does Ctrl-C.
bool IsAskedToEnd();
void ThrowIfCancelled();

// Throws Cancelled as soon as that is requested.
void SleepUnlessCancelled(std::chrono::nanoseconds duration);

// While it lives, a request to cancel calls `wake` on another thread, to end a blocking call.
class OnCancel {
 public:
  explicit OnCancel(std::function<void()> wake);
  ~OnCancel();
  OnCancel(const OnCancel&) = delete;
  OnCancel& operator=(const OnCancel&) = delete;

 private:
  std::list<std::function<void()>>::iterator entry_;
};

}  // namespace forage
