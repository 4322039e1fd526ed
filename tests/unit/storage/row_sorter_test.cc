#include "storage/sort/row_sorter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "support/fuzz_rounds.h"
#include "support/temporary_folder.h"

namespace forage {
namespace {

using SortRow = std::array<std::string, 3>;

// Keys that share long starts, end in zero bytes, and crowd into a corner of their range.
std::vector<SortRow> RowsToSort(std::mt19937& random) {
  const std::string start(random() % 2 * 20, 'k');
  std::vector<SortRow> rows(random() % 3 == 0 ? random() % 8 : random() % 5000);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::string key = start + (random() % 10 == 0 ? "" : "0123456789abcdefg");
    for (int count = 1 + random() % 7; count > 0; --count) key += "\0a\x7F\x80\xFF"[random() % 5];
    rows[i] = {key, std::to_string(i), std::string(i % 1000 == 7 ? 70'000 : random() % 30, 'p')};
  }
  if (random() % 3 == 0) std::ranges::sort(rows);
  return rows;
}

std::vector<SortRow> RowsFrom(const RowSorter& sorter, std::string_view key) {
  std::vector<SortRow> rows;
  for (RunMerger merger = sorter.From(key); const SortedRow* row = merger.Next();)
    rows.push_back(
        {std::string(row->key()), std::string(row->tie_break()), std::string(row->payload())});
  return rows;
}

TEST(RowSorter, SortsAndSplitsExactlyInAnyMemory) {
  const TemporaryFolder folder;
  for (int seed = 0; seed < FuzzRounds(30); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<SortRow> rows = RowsToSort(random);
    RowSorter sorter(folder.path(), std::size_t{4096} << seed % 10, 2);
    const std::array buffers = {&sorter.NewBuffer(), &sorter.NewBuffer()};
    for (const auto& [key, tie_break, payload] : rows)
      buffers[random() % 2]->Add(key, tie_break, payload);
    sorter.Finish();
    std::ranges::sort(rows);
    if (seed % 2 == 1) {
      const auto losers = std::ranges::unique(rows, {}, [](const SortRow& row) { return row[0]; });
      rows.erase(losers.begin(), losers.end());
      const auto empty = std::erase_if(rows, [](const SortRow& row) { return row[2].empty(); });
      EXPECT_EQ(sorter.KeepFirstOfEachKey(), static_cast<std::int64_t>(empty));
    }
    ASSERT_EQ(sorter.rows(), std::ssize(rows));
    ASSERT_TRUE(RowsFrom(sorter, "") == rows);

    const int ranges = 1 + static_cast<int>(random() % 12);
    std::vector<std::string> expected;
    for (int range = 1; range < ranges && !rows.empty(); ++range) {
      const std::string& key = rows[rows.size() * range / ranges][0];
      if (key != (expected.empty() ? rows[0][0] : expected.back())) expected.push_back(key);
    }
    ASSERT_EQ(sorter.SplitKeys(ranges), expected);
    for (const std::string& key : expected) {
      const std::vector rest(std::ranges::lower_bound(rows, SortRow{key}), rows.end());
      ASSERT_TRUE(RowsFrom(sorter, key) == rest);
    }
  }
}

}  // namespace
}  // namespace forage
