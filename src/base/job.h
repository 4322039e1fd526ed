#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

namespace forage {

// A piece of work that can be cancelled by itself, and has its own messages and count of rows. A
// command is the process's job, and a server runs a job for each request. Every thread works for
// one job, which IsCancelled(), OnCancel and PrintMessage() concern.
class Job {
 public:
  // Called on any thread, for one line at a time.
  using MessageSink = std::function<void(std::string_view line)>;

  // A part of the calling thread's job, which must outlive it, and whose cancellation it shares.
  // With no sink, it shares its messages too.
  explicit Job(MessageSink messages = {});
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // The process's, unless a Scope says otherwise.
  static Job& Current();
  static Job& OfProcess();

  // While it lives, the calling thread works for the job.
  class Scope {
   public:
    explicit Scope(Job& job);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Job* outer_;
  };

  // Safe from any thread, as are the rest.
  void Cancel();
  void Resume() { is_cancelled_ = false; }
  bool is_cancelled() const {
    return is_cancelled_ || (parent_ != nullptr && parent_->is_cancelled());
  }

  // False if the line is for standard error.
  bool TakeMessage(std::string_view line);
  bool has_own_messages() const {
    return messages_ || (parent_ != nullptr && parent_->has_own_messages());
  }

  // The rows that it has committed, for the history of runs. Empty if it committed none of the kind
  // that are counted.
  void TallyRows(std::int64_t rows);
  std::optional<std::int64_t> tallied_rows() const;

 private:
  Job(Job* parent, MessageSink messages) : parent_(parent), messages_(std::move(messages)) {}

  Job* const parent_;
  const MessageSink messages_;
  std::atomic<bool> is_cancelled_ = false;
  mutable std::mutex mutex_;  // Guards the sink and the tally.
  std::optional<std::int64_t> tallied_rows_;
};

// Wraps a function for another thread, on which it then works for the calling thread's job.
template <typename Function>
auto InThisJob(Function function) {
  return
      [job = &Job::Current(), function = std::move(function)](
          auto&&... arguments) mutable -> std::invoke_result_t<Function&, decltype(arguments)...> {
        const Job::Scope scope(*job);
        return function(std::forward<decltype(arguments)>(arguments)...);
      };
}

}  // namespace forage
