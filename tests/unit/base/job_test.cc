#include "base/job.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/parallel.h"

namespace forage {
namespace {

TEST(Job, CancellingOneLeavesTheOthersRunning) {
  Job first;
  Job second;
  const auto sleep_in = [](Job& job, std::chrono::milliseconds time) {
    return std::async(std::launch::async, [&job, time] {
      const Job::Scope scope(job);
      ParallelFor(2, 2, [&](std::size_t) { SleepUnlessCancelled(time); });
    });
  };
  auto cancelled = sleep_in(first, std::chrono::hours(1));
  auto running = sleep_in(second, std::chrono::milliseconds(20));
  first.Cancel();
  EXPECT_THROW(cancelled.get(), Cancelled);
  EXPECT_NO_THROW(running.get());
  EXPECT_FALSE(IsCancelled());
}

TEST(Job, WakesOnlyItsOwnCallsAndThoseOfItsParts) {
  Job whole;
  Job other;
  const Job::Scope in_whole(whole);
  Job part;
  const Job::Scope in_part(part);
  bool is_woken = false;
  const OnCancel waker([&] { is_woken = true; });
  other.Cancel();
  EXPECT_FALSE(is_woken);
  whole.Cancel();
  EXPECT_TRUE(is_woken);
}

TEST(Job, KeepsTheMessagesAndRowsOfItsThreads) {
  std::vector<std::string> lines;
  Job job([&](std::string_view line) { lines.emplace_back(line); });
  const Job::Scope scope(job);
  ParallelFor(3, 3, [](std::size_t index) {
    PrintMessage(std::to_string(index));
    Job::Current().TallyRows(10);
  });
  EXPECT_THAT(lines, testing::UnorderedElementsAre("0", "1", "2"));
  EXPECT_EQ(job.tallied_rows(), 30);
  EXPECT_EQ(Job::OfProcess().tallied_rows(), std::nullopt);
}

TEST(Error, KeepsItsKindWhenItGainsAPlace) {
  EXPECT_THROW(TransientError({.cause = "lost"}).ThrowAt("a file"), TransientError);
  EXPECT_THROW(Cancelled().ThrowAt("a file"), Cancelled);
  EXPECT_EQ(CommitUnknown({.cause = "lost"}).At("line 1").ExitCode(), 3);
}

}  // namespace
}  // namespace forage
