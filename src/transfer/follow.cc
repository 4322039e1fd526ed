#include "transfer/follow.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/duration.h"
#include "base/text.h"
#include "transfer/transfer.h"

namespace forage {
namespace {

// Records wait in the stream, and not here, until a commit is due. So there is nothing to lose when
// the process dies, and nothing to take back when another one has committed first.
class Follower {
 public:
  Follower(Input& input, std::function<Report()> commit, std::function<void()> tidy,
           const FollowPace& pace, const FollowListener& listener)
      : input_(input),
        commit_(std::move(commit)),
        tidy_(std::move(tidy)),
        pace_(pace),
        listener_(listener) {}

  Report Run() {
    for (bool goes_on = true; goes_on;) {
      try {
        if (has_started_ && !AwaitRecords()) goes_on = false;
        Commit();
        has_started_ = true;
        if (goes_on) tidy_();
      } catch (const Cancelled&) {
        break;
      } catch (const TransientError& error) {
        PrintMessage(fmt::format("Warning: {}.{}", error.what(), goes_on ? " Trying again." : ""));
        goes_on = goes_on && Pause(std::chrono::seconds(1));
      }
    }
    return total_;
  }

 private:
  using Clock = std::chrono::steady_clock;

  // False if a signal ended it.
  static bool Pause(Clock::duration duration) {
    try {
      SleepUnlessCancelled(duration);
      return true;
    } catch (const Cancelled&) {
      return false;
    }
  }

  // False if a signal came, and one last commit is to take what has arrived.
  bool AwaitRecords() {
    // Lets a writer that waits for the table have its turn.
    constexpr std::chrono::milliseconds kShortestPause(50);
    constexpr std::chrono::milliseconds kLongestPause(500);
    Clock::duration pause = kShortestPause;
    while (Pause(pause)) {
      const bool is_behind = lag_ > 0 && has_left_records_;
      total_.fields["lag"] = lag_ = input_.Lag();
      const Clock::duration left = committed_at_ + pace_.interval - Clock::now();
      if (lag_ >= pace_.rows || (lag_ > 0 && (is_behind || left.count() <= 0))) return true;
      listener_.on_wait(lag_);
      pause = std::clamp<Clock::duration>(left.count() > 0 ? left : pace_.interval, kShortestPause,
                                          kLongestPause);
    }
    ResetCancel();
    return false;
  }

  void Commit() {
    committed_at_ = Clock::now();
    const Report report = commit_();
    lag_ = report.fields.at("lag");
    has_left_records_ = lag_ > 0;
    total_.Add(report);
    listener_.on_commit(report);
  }

  Input& input_;
  const std::function<Report()> commit_;
  const std::function<void()> tidy_;
  const FollowPace& pace_;
  const FollowListener& listener_;
  Report total_;
  std::int64_t lag_ = 0;
  Clock::time_point committed_at_;
  bool has_started_ = false;
  bool has_left_records_ = false;  // Of the last commit.
};

}  // namespace

FollowPace FollowPace::Of(const Options& options) {
  FollowPace pace;
  pace.rows = options.Integer("commit-rows").value_or(pace.rows);
  const std::string text = options.Text("commit-every");
  if (text.empty()) return pace;
  const auto interval = ParseDuration(text, std::chrono::days(366));
  if (!interval || interval->count() == 0) {
    throw UsageError({"--commit-every " + Quoted(text), "this is no span of time",
                      "write it like 500ms, 30s, 5m or 1h"});
  }
  pace.interval = *interval;
  return pace;
}

Report Follow(Warehouse& warehouse, Input& input, Output& output, TransferOptions options,
              const FollowPace& pace, const FollowListener& listener) {
  options.rows_max = pace.rows;
  options.shows_progress = false;
  input.Connect();
  const auto commit = [&] { return Transfer(warehouse, input, output, options); };
  const auto tidy = [&] {
    for (const std::string& note : output.Tidy(warehouse)) PrintMessage(note);
  };
  return Follower(input, commit, tidy, pace, listener).Run();
}

}  // namespace forage
