#pragma once

#include <exception>
#include <mutex>
#include <string>
#include <string_view>

namespace forage::engine {

// Carries an exception across DuckDB, which passes on only its message.
class CallbackFailures {
 public:
  // Runs `work`, and gives the message of what it throws to `report`.
  void Guard(auto work, auto report) noexcept {
    try {
      work();
    } catch (const std::exception& error) {
      const std::lock_guard lock(mutex_);
      message_ = error.what();
      exception_ = std::current_exception();
      report(error.what());
    }
  }

  // DuckDB swallows some failures, as when it tries to fold a constant, so the message must match.
  // A task that fails interrupts the query, and a fetch may then report only the interruption.
  void RethrowIfCauseOf(std::string_view duckdb_message) {
    const std::lock_guard lock(mutex_);
    const bool is_cause = duckdb_message.starts_with("INTERRUPT Error") ||
                          duckdb_message.find(message_) != std::string_view::npos;
    if (exception_ && is_cause) std::rethrow_exception(exception_);
  }

 private:
  std::mutex mutex_;
  std::string message_;
  std::exception_ptr exception_;
};

}  // namespace forage::engine
