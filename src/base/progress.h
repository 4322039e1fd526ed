#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>

namespace forage {

// Reports a running transfer on standard error: a bar on a terminal, otherwise a plain line every
// ten seconds.
class Progress {
 public:
  Progress(std::string label, std::optional<std::int64_t> estimated_rows);
  ~Progress();

  // Safe from any thread.
  void AddRows(std::int64_t rows) { rows_ += rows; }

 private:
  void Report(const std::stop_token& stop) const;
  std::string Line(bool with_bar) const;

  const std::string label_;
  const std::optional<std::int64_t> estimated_rows_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<std::int64_t> rows_ = 0;
  std::jthread reporter_;
};

}  // namespace forage
