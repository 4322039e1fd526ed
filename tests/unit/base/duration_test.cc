#include "base/duration.h"

#include <gtest/gtest.h>

#include <random>

namespace forage {
namespace {

using std::chrono::milliseconds;

constexpr std::chrono::days kYear(366);

TEST(Duration, ReadsWhatItWrites) {
  std::mt19937_64 random(5);
  for (int round = 0; round < 2000; ++round) {
    const milliseconds span(1 + random() % (std::int64_t{1} << (random() % 35)));
    EXPECT_EQ(ParseDuration(DurationText(span), kYear), span);
  }
}

TEST(Duration, TakesWhatPeopleWrite) {
  for (const char* text : {"5400", "90m", "90 MIN", "1.5h", "1h30m"})
    EXPECT_EQ(ParseDuration(text, kYear), std::chrono::minutes(90)) << text;
  for (const char* text : {"", "soon", "-1s", "5x", "367d", "h"})
    EXPECT_EQ(ParseDuration(text, kYear), std::nullopt) << text;
}

}  // namespace
}  // namespace forage
