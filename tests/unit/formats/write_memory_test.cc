#include "formats/write/write_memory.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "base/cancellation.h"
#include "base/job.h"
#include "base/parallel.h"

namespace forage {
namespace {

TEST(EncodingLease, HoldersNeverExceedTheMemory) {
  const std::size_t half_bytes = WriteMemory::Current().encoding_bytes / 2;
  std::atomic<std::size_t> held_halves = 0;
  ParallelFor(400, 8, [&](std::size_t index) {
    const std::size_t halves = 1 + index % 3;
    const EncodingLease lease(halves * half_bytes);
    const std::size_t held = held_halves += halves;
    EXPECT_TRUE(held <= 2 || held == halves) << held;
    std::this_thread::yield();
    held_halves -= halves;
  });
}

TEST(EncodingLease, CancelledJobStopsWaitingAndGivesUpItsTurn) {
  const std::size_t all_bytes = WriteMemory::Current().encoding_bytes;
  Job job;
  std::future<void> large;
  std::future<void> small;
  // It ends before the futures, so a failure does not hang the test.
  const EncodingLease held(all_bytes / 2);
  large = std::async(std::launch::async, [&] {
    const Job::Scope scope(job);
    const EncodingLease lease(all_bytes);
  });
  ASSERT_EQ(large.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  small = std::async(std::launch::async, [] { const EncodingLease lease(1); });

  job.Cancel();
  ASSERT_EQ(large.wait_for(std::chrono::seconds(20)), std::future_status::ready);
  EXPECT_THROW(large.get(), Cancelled);
  EXPECT_EQ(small.wait_for(std::chrono::seconds(20)), std::future_status::ready);
}

}  // namespace
}  // namespace forage
