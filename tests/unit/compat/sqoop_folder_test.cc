#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "compat/sqoop/folder/split_ranges.h"

namespace forage {
namespace {

std::string RangesOfKeys(int min, int max, int count, int width_max = 0) {
  const SplitRanges ranges(min, max, count, width_max);
  std::string digits;
  for (int key = min; key <= max; ++key) digits += std::to_string(ranges.RangeOf(key));
  EXPECT_EQ(ranges.RangeOf(max) + 1, ranges.size());
  return digits;
}

TEST(SplitRanges, AreSqoops) {
  EXPECT_EQ(RangesOfKeys(1, 10, 4), "0001122333");
  EXPECT_EQ(RangesOfKeys(1, 5, 4), "01234");
  EXPECT_EQ(RangesOfKeys(1, 3, 4), "012");
  EXPECT_EQ(RangesOfKeys(7, 7, 4), "0");
  EXPECT_EQ(RangesOfKeys(-4, 4, 2), "000011111");
  EXPECT_EQ(RangesOfKeys(1, 10, 2, 3), "0001112222");
  EXPECT_EQ(SplitRanges(INT64_MIN, INT64_MAX, 4, 1).size(), kSplitsMax);
}

}  // namespace
}  // namespace forage
