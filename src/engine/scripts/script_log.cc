#include "engine/scripts/script_log.h"

#include <utility>

#include "base/console.h"
#include "base/secret_mask.h"
#include "base/text.h"

namespace forage::engine {

ScriptLog::ScriptLog(const Properties& settings)
    : bytes_max_(ParseInteger(FindProperty(settings, "hive.exec.script.maxerrsize").value_or(""))
                     .value_or(100'000)) {
  if (EqualsIgnoreCase(FindProperty(settings, "stream.stderr.reporter.enabled").value_or(""),
                       "false"))
    return;
  reporter_prefix_ = FindProperty(settings, "stream.stderr.reporter.prefix").value_or("reporter:");
}

void ScriptLog::Append(std::string_view bytes) {
  constexpr std::size_t kLogLineBytesMax = 16 << 10;
  for (const char byte : bytes) {
    if (byte != '\n') line_ += byte;
    if (byte == '\n' || line_.size() == kLogLineBytesMax) TakeLine();
  }
}

void ScriptLog::Flush() {
  if (!line_.empty()) TakeLine();
}

void ScriptLog::TakeLine() {
  constexpr std::size_t kTailLines = 3;
  std::string line = std::exchange(line_, "");
  if (!reporter_prefix_.empty() && line.starts_with(reporter_prefix_)) return;
  if (bytes_max_ < 0 || bytes_ < bytes_max_) {
    PrintMessage(SecretMask().HideCredentials(line));
    bytes_ += std::ssize(line) + 1;
    if (bytes_max_ >= 0 && bytes_ >= bytes_max_)
      PrintMessage("The script's further messages are left out; see hive.exec.script.maxerrsize");
  }
  if (Trim(line).empty()) return;
  tail_.push_back(std::move(line));
  if (tail_.size() > kTailLines) tail_.pop_front();
}

std::string ScriptLog::Tail() const {
  constexpr std::size_t kShownBytes = 300;
  std::vector<std::string> lines;
  lines.reserve(tail_.size());
  for (const std::string& line : tail_)
    lines.push_back(Printable(Trim(SecretMask().HideCredentials(line).substr(0, kShownBytes))));
  return Join(lines, " / ");
}

}  // namespace forage::engine
