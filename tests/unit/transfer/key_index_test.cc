#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "support/fuzz_rounds.h"
#include "support/temporary_folder.h"
#include "transfer/sync/index/file_index.h"

namespace forage {
namespace {

using Entries = std::vector<std::pair<IndexKey, std::uint64_t>>;

// Close together, far apart or often the same, by the seed.
IndexKey RandomKey(std::mt19937_64& random, int seed) {
  if (seed % 4 == 0) return KeyOf(random(), random());
  if (seed % 4 == 1) return (IndexKey{1} << 127) - 500 + random() % 1000;
  return seed % 4 == 2 ? random() % 3 : IndexKey{random() % 7} << random() % 126;
}

TEST(EntrySorter, SortsInMemoryAndOnDisk) {
  const TemporaryFolder folder;
  for (int seed = 0; seed < FuzzRounds(24); ++seed) {
    std::mt19937_64 random(seed);
    EntrySorter sorter({folder.path(), seed % 3 == 0 ? std::size_t{1} << 20 : random() % 20'000});
    Entries expected(random() % 5000);
    for (auto& [key, value] : expected)
      sorter.Add({key = RandomKey(random, seed), value = random()});
    std::ranges::sort(expected);
    Entries sorted;
    while (const IndexEntry* entry = sorter.Next()) sorted.emplace_back(+entry->key, +entry->value);
    ASSERT_TRUE(sorted == expected) << seed;
  }
}

class FileIndexTest : public testing::Test {
 protected:
  void AddFile(int seed, std::size_t rows) {
    live_.push_back(files_.size());
    std::vector<IndexKey>& keys = files_.emplace_back(rows);
    for (IndexKey& key : keys) key = RandomKey(random_, seed);
  }

  FileIndex Open() {
    return {folder_.path() / "runs",
            {folder_.path(), 4096},
            std::vector<FileId>(live_.begin(), live_.end()),
            [&](std::size_t file, EntrySorter& sorter) {
              ++reads_;
              std::vector<IndexEntry> entries;
              for (const IndexKey key : files_[live_[file]])
                entries.push_back({key, AddressOf(file, entries.size())});
              sorter.AddAll(entries);
            }};
  }

  // Looks for one in `stride` of the keys.
  bool FindsItsKeys(const FileIndex& index, std::size_t stride) {
    std::map<IndexKey, std::set<std::uint64_t>> expected;
    for (std::size_t file = 0; file < live_.size(); ++file) {
      std::size_t position = 0;
      for (const IndexKey key : files_[live_[file]])
        expected[key].insert(AddressOf(file, position++));
    }
    FileIndex::Cursor cursor(index);
    return std::ranges::all_of(expected, [&](const auto& each) {
      if (random_() % stride != 0) return true;
      std::multiset<std::uint64_t> found;
      cursor.Find(each.first, each.first,
                  [&](const IndexEntry& entry) { found.insert(+entry.value); });
      return std::ranges::equal(found, each.second);
    });
  }

  std::vector<std::filesystem::path> Runs() const {
    return {std::filesystem::directory_iterator(folder_.path() / "runs"), {}};
  }

  TemporaryFolder folder_;
  std::mt19937_64 random_{std::mt19937_64::default_seed + 1};
  std::vector<std::vector<IndexKey>> files_;
  std::vector<std::size_t> live_;
  std::atomic<std::size_t> reads_ = 0;
};

TEST_F(FileIndexTest, ReadsEachFileOnceAndKeepsFewRuns) {
  for (int round = 0; round < 100; ++round) {
    if (round % 5 == 4) live_.erase(live_.begin() + static_cast<int>(random_() % live_.size()));
    AddFile(round, random_() % 60);
    ASSERT_TRUE(FindsItsKeys(Open(), 1 + round % 40)) << round;
    ASSERT_LE(Runs().size(), 12U);
  }
  EXPECT_EQ(reads_, files_.size());
  live_.clear();
  Open();
  EXPECT_TRUE(Runs().empty());
}

TEST_F(FileIndexTest, NeverAnswersWronglyFromADamagedRun) {
  AddFile(1, 1500);
  int noticed = 0;
  for (int round = 0; round < FuzzRounds(150); ++round) {
    std::filesystem::remove_all(folder_.path() / "runs");
    Open();
    const std::filesystem::path run = Runs().front();
    const std::size_t size = std::filesystem::file_size(run);
    // The offsets and the footer are at the end.
    const std::size_t at = round % 2 == 0 ? random_() % size : size - 1 - random_() % 110;
    if (round % 10 == 0) {
      std::filesystem::resize_file(run, at);
    } else {
      std::fstream(run).seekp(static_cast<int>(at)).put(static_cast<char>(random_()));
    }
    try {
      ASSERT_TRUE(FindsItsKeys(Open(), round % 3 == 0 ? 1 : 300)) << round;
    } catch (const DamagedRun&) {
      ++noticed;
    }
  }
  EXPECT_GT(noticed, 30);
}

}  // namespace
}  // namespace forage
