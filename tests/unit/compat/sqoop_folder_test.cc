#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <tuple>

#include "compat/sqoop/folder/record_sorter.h"
#include "compat/sqoop/folder/split_ranges.h"
#include "storage/local_file_system.h"
#include "support/temporary_folder.h"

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

TEST(RecordSorter, SortsPastItsMemory) {
  const TemporaryFolder folder;
  LocalFileSystem files(folder.path());
  RecordSorter sorter(files, Path(), 200'000);
  std::mt19937 random(7);
  std::vector<std::tuple<std::string, bool, std::string>> added;
  for (int i = 0; i < 20'000; ++i) {
    const std::string key = (i / 2 % 3 == 0 ? "é" : "") + std::to_string(i / 2 * 7919 % 10'007);
    added.emplace_back(key, i % 2 == 0, std::string(random() % 40, 'r'));
    sorter.Add({key, i % 2 == 0, std::get<2>(added.back())});
  }
  decltype(added) sorted;
  sorter.ForEach(
      [&](const auto& record) { sorted.emplace_back(record.key, record.is_old, record.row); });
  std::ranges::sort(added);
  EXPECT_TRUE(sorted == added);
  EXPECT_GT(files.List(Path()).size(), 2);
}

}  // namespace
}  // namespace forage
