#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "formats/storage_format.h"

namespace forage::engine {

// Passes a script's standard error on to the job's user, and remembers its last lines.
class ScriptLog {
 public:
  explicit ScriptLog(const Properties& settings);

  void Append(std::string_view bytes);
  // Passes on a last line that has no line break.
  void Flush();
  // On one line, for an error. Empty if the script said nothing.
  std::string Tail() const;

 private:
  void TakeLine();

  std::int64_t bytes_max_;       // Negative for no limit.
  std::string reporter_prefix_;  // Of the lines that are meant for Hadoop's counters.
  std::int64_t bytes_ = 0;
  std::string line_;
  std::deque<std::string> tail_;
};

}  // namespace forage::engine
