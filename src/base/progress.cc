#include "base/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <utility>

#include "base/console.h"
#include "base/job.h"
#include "base/text.h"

namespace forage {
namespace {

std::string MinutesAndSeconds(std::int64_t seconds) {
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::string ProgressBar(double fraction) {
  constexpr int kCells = 16;
  std::string bar;
  for (int cell = 0; cell < kCells; ++cell) bar += cell + 0.5 < fraction * kCells ? "█" : "░";
  return bar;
}

// A status line that wraps cannot be redrawn, so its first words give way.
std::string FitToTerminal(std::string line) {
  winsize size = {};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return line;
  while (DisplayWidth(line) >= size.ws_col) {
    const std::size_t space = line.find(' ');
    line.erase(0, space == std::string::npos ? space : space + 1);
  }
  return line;
}

}  // namespace

Progress::Progress(std::string label, std::optional<std::int64_t> estimated_rows)
    : label_(std::move(label)),
      estimated_rows_(estimated_rows),
      reporter_(InThisJob([this](const std::stop_token& stop) { Report(stop); })) {}

Progress::~Progress() {
  reporter_.request_stop();
  reporter_.join();
  ShowStatusLine("");
}

void Progress::Report(const std::stop_token& stop) const {
  const bool on_terminal = MessagesGoToTerminal();
  const auto interval = std::chrono::milliseconds(on_terminal ? 200 : 10'000);
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  while (!stopped.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    if (on_terminal) {
      ShowStatusLine(FitToTerminal(Line(true)));
    } else {
      PrintMessage(Line(false));
    }
  }
}

std::string Progress::Line(bool with_bar) const {
  const std::int64_t rows = rows_;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  const double rows_per_second = static_cast<double>(rows) / elapsed.count();
  const std::string counts = fmt::format("{}, {} rows/s", Counted(rows, "row"),
                                         WithThousands(static_cast<std::int64_t>(rows_per_second)));
  // The estimate comes from the source's statistics, and the real rows may pass it.
  if (rows == 0 || rows >= estimated_rows_.value_or(0)) {
    return fmt::format("{}: {}, {} so far", label_, counts,
                       MinutesAndSeconds(static_cast<std::int64_t>(elapsed.count())));
  }
  const double fraction = static_cast<double>(rows) / static_cast<double>(*estimated_rows_);
  const double seconds_left = static_cast<double>(*estimated_rows_ - rows) / rows_per_second;
  return fmt::format("{}: {}{}% {}, {} left", label_, with_bar ? ProgressBar(fraction) + ' ' : "",
                     static_cast<int>(fraction * 100), counts,
                     MinutesAndSeconds(static_cast<std::int64_t>(seconds_left) + 1));
}

}  // namespace forage
