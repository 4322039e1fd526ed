#include "base/console.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <mutex>

#include "base/error.h"
#include "base/job.h"
#include "base/text.h"

namespace forage {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

std::mutex status_mutex;
bool status_is_shown = false;

void WriteToStandardError(const std::string& text) {
  // There is nowhere left to report a failure to.
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void PrintResult(std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return;
  }
  if (errno == EPIPE) {  // `| head` has seen enough: end quietly, as other filters do.
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  throw SystemError("standard output", "cannot write", errno);
}

void PrintMessage(std::string_view line) {
  if (Job::Current().TakeMessage(line)) return;
  const std::lock_guard lock(status_mutex);
  WriteToStandardError(std::string(status_is_shown ? kClearLine : "").append(line) + '\n');
  status_is_shown = false;
}

bool MessagesGoToTerminal() {
  return !Job::Current().has_own_messages() && isatty(STDERR_FILENO) == 1;
}

void ShowStatusLine(std::string_view text) {
  if (Job::Current().has_own_messages()) return;
  const std::lock_guard lock(status_mutex);
  if (status_is_shown || !text.empty()) WriteToStandardError(std::string(kClearLine).append(text));
  status_is_shown = !text.empty();
}

std::string AlignColumns(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], DisplayWidth(Printable(row[i])));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      const std::string padding(widths[i] - DisplayWidth(cell), ' ');
      line += alignment[i] == 'r' ? padding + cell : cell + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace forage
