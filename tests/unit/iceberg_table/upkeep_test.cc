#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "iceberg/table/checkpoints/checkpoints.h"
#include "iceberg/table/upkeep/compaction_plan.h"
#include "iceberg/table/upkeep/retention.h"

namespace forage::iceberg {
namespace {

void CommitAt(Metadata& metadata, std::int64_t millis, bool is_by_forage = true) {
  const std::int64_t id = ++metadata.last_sequence_number;
  Snapshot snapshot{.id = id, .sequence_number = id, .timestamp_ms = millis};
  if (const Snapshot* parent = metadata.CurrentSnapshot()) snapshot.parent_id = parent->id;
  if (is_by_forage) snapshot.summary[kCommitIdProperty] = "id";
  metadata.snapshots.push_back(snapshot);
  metadata.MakeCurrent(id, millis);
}

TEST(Retention, ADayOfCommitsEveryFewSecondsLeavesAShortListThatNeverAnswersWrongly) {
  Metadata metadata;
  std::vector<std::int64_t> times = {0};  // By id.
  std::mt19937 random(18);
  while (times.back() < kMillisPerDay) {
    times.push_back(times.back() + 1 + static_cast<std::int64_t>(random() % 60'000));
    CommitAt(metadata, times.back());
    if (times.size() % 50 == 0) ThinSnapshots(FindThinnable(metadata), metadata);
    ASSERT_LT(metadata.snapshots.size(), 400);
  }
  EXPECT_EQ(Lineage(metadata, metadata.CurrentSnapshot()).size(), metadata.snapshots.size());
  EXPECT_LT(metadata.snapshot_log.size(), 450);
  for (std::int64_t id = 1; id + 1 < std::ssize(times); ++id) {
    const auto after = std::ranges::upper_bound(metadata.snapshot_log, times[id], {},
                                                &SnapshotLogEntry::timestamp_ms);
    const Snapshot* answer = metadata.FindSnapshot(after[-1].snapshot_id);
    const bool ends_hour = times[id] / kMillisPerHour != times[id + 1] / kMillisPerHour;
    ASSERT_TRUE(answer == nullptr ? !ends_hour : answer->id == id) << id;
  }
}

TEST(Retention, ThinningSparesWhatTheLatestOverwritesHaveReplaced) {
  Metadata metadata;
  for (int id = 1; id <= 2000; ++id) {
    CommitAt(metadata, id);
    if (id % 10 == 0 && id <= 1000) {
      metadata.snapshots.back().summary.insert(
          {{"deleted-data-files", "3"}, {"added-data-files", "1"}, {"total-data-files", "1"}});
    }
    if (id % 50 == 0) ThinSnapshots(FindThinnable(metadata), metadata);
  }
  for (int id = 809; id < 1000; id += 10) EXPECT_NE(metadata.FindSnapshot(id), nullptr) << id;
  EXPECT_EQ(metadata.FindSnapshot(499), nullptr);
  EXPECT_EQ(metadata.FindSnapshot(998), nullptr);
}

TEST(Retention, BranchesAndTagsHaveTheirOwnLimits) {
  Metadata metadata;
  for (int day = 1; day <= 10; ++day) CommitAt(metadata, day * kMillisPerDay);
  metadata.refs["audit"] = {.snapshot_id = 4, .min_snapshots_to_keep = 2};
  metadata.refs["kept"] = {.snapshot_id = 1, .is_tag = true};
  metadata.refs["brief"] = {.snapshot_id = 2, .is_tag = true, .max_ref_age_ms = kMillisPerDay};
  const std::int64_t now = 12 * kMillisPerDay - 1;
  const Expired expired = FindExpired(metadata, {}, now);
  EXPECT_EQ(expired.snapshots, (std::set<std::int64_t>{2, 5, 6}));
  EXPECT_EQ(expired.refs, std::set<std::string>{"brief"});
  EXPECT_EQ(FindExpired(metadata, {.spares_recently_current = true}, now).snapshots,
            (std::set<std::int64_t>{2, 5}));
}

TEST(Retention, TheWayToTheCheckpointStays) {
  Metadata metadata;
  for (int i = 1; i <= 4; ++i) CommitAt(metadata, i, /*is_by_forage=*/i <= 2);
  EXPECT_EQ(FindExpired(metadata, {}, 9 * kMillisPerDay).snapshots.size(), 3);
  metadata.properties[kCheckpointsProperty] = "{}";
  EXPECT_EQ(FindExpired(metadata, {}, 9 * kMillisPerDay).snapshots, std::set<std::int64_t>{1});
}

TEST(GradualCompaction, RewritesAndFilesGrowWithTheLogarithmOfTheCommits) {
  constexpr int kCommits = 20'000;
  std::mt19937 random(19);
  std::vector<std::int64_t> files;
  std::int64_t written = 0;
  std::int64_t rewritten = 0;
  for (int commit = 0; commit < kCommits; ++commit) {
    written += files.emplace_back(500 + random() % 1000);
    std::ranges::sort(files);
    const auto length = static_cast<std::ptrdiff_t>(DoublingRunLength(files));
    if (std::cmp_less(length, kGradualFilesMin)) continue;
    files[0] = std::accumulate(files.begin(), files.begin() + length, std::int64_t{0});
    rewritten += files[0];
    files.erase(files.begin() + 1, files.begin() + length);
    ASSERT_LE(files.size(), std::log2(kCommits));
  }
  EXPECT_LT(rewritten, written * std::log2(kCommits));
}

}  // namespace
}  // namespace forage::iceberg
