#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>

#include "storage/local_file_system.h"
#include "support/shown_rows.h"
#include "support/temporary_folder.h"
#include "warehouse/acid/acid_folders.h"
#include "warehouse/table_scan.h"

namespace forage {
namespace {

using testing::ElementsAre;

std::vector<std::string> Chosen(const std::vector<std::string>& names,
                                const CommittedWrites& committed = {}) {
  std::vector<AcidFolder> folders;
  for (const std::string& name : names) {
    AcidFolder& folder = folders.emplace_back(AcidFolder::Parse({Path() / name, true}).value());
    folder.is_compacted = folder.transaction > 0;
  }
  std::vector<std::string> chosen;
  for (const AcidFolder& folder : ChooseAcidFolders(folders, committed)) {
    chosen.push_back(folder.path.Name());
  }
  return chosen;
}

TEST(AcidFolders, KnowsHivesNames) {
  for (const char* name :
       {"base_0000005", "base_0000005_v0000009", "delta_0000001_0000002", "base_10000002_v0000003",
        "delta_10000001_10000001_0000", "delete_delta_10000001_10000002"}) {
    EXPECT_TRUE(IsAcidFolderName(name)) << name;
  }
  for (const char* name :
       {"base_2021", "base_2021365", "delta_2020_01", "base_20210101", "delta_20210101_20210102",
        "delta_1_2", "base_", "delta_v1", "base_0000005_v", "base_0000001_0000002",
        "delta_0000002_0000001", "delta_0000001", "delta_0000001_99999999999999999999",
        "delta_0000001_0000001_0000_0000"}) {
    EXPECT_FALSE(IsAcidFolderName(name)) << name;
  }
}

TEST(AcidFolders, ACompactedFolderHidesItsSources) {
  EXPECT_THAT(
      Chosen({"delta_1_1_0", "base_2_v5", "base_2", "delta_3_3_0", "delta_4_4_1", "delta_3_4_v8",
              "delta_3_4_v9", "delete_delta_4_4_0", "delta_5_5_1", "delta_5_5_0"}),
      ElementsAre("base_2_v5", "delta_3_4_v9", "delta_5_5_0", "delta_5_5_1", "delete_delta_4_4_0"));
  EXPECT_THAT(Chosen({"base_-9223372036854775808", "delta_1_1"}),
              ElementsAre("base_-9223372036854775808", "delta_1_1"));
}

TEST(AcidFolders, OnlyCommittedOnesAreChosen) {
  const CommittedWrites committed = {.transactions = {.highest = 20, .open = {15}},
                                     .writes = {.highest = 6, .open = {5}, .aborted = {2, 4}}};
  EXPECT_THAT(Chosen({"base_2_v10", "base_3_v15", "base_3_v21", "base_4", "base_5", "base_6_v11",
                      "delta_3_3", "delta_4_5", "delta_6_6", "delta_7_7"},
                     committed),
              ElementsAre("base_2_v10", "delta_3_3", "delta_6_6"));
}

// Plays Hive on an insert-only table, and takes some steps whenever a reader looks at anything.
// Transactions and writes share their numbers.
class BusyHive : public LocalFileSystem, public HiveTransactions {
 public:
  BusyHive(const std::filesystem::path& root, unsigned seed)
      : LocalFileSystem(root), random_(seed) {
    MakeFolders(location);
  }

  std::vector<FileInfo> List(const Path& folder) override {
    MaybeWork();
    return LocalFileSystem::List(folder);
  }
  std::unique_ptr<InputFile> Open(const Path& file) override {
    MaybeWork();
    return LocalFileSystem::Open(file);
  }
  CommittedIds PresentTransactions() override {
    MaybeWork();
    return ids_;
  }
  CommittedIds VisibleTransactions() override {
    rows_at_snapshot = CommittedRows(ids_.highest);
    return ids_;
  }
  CommittedIds WritesOf(const TableName& /*table*/, const CommittedIds& transactions) override {
    MaybeWork();
    return transactions;
  }

  void Work(int steps) {
    while (steps-- > 0) {
      const auto kind = random_() % 8;
      kind < 2 ? Write() : kind < 4 ? Settle() : kind < 5 ? Compact() : Clean();
    }
  }

  const Path location = Path::Parse("/no-such-folder/t");
  bool is_busy = false;
  Rows rows_at_snapshot;

 private:
  void MaybeWork() { Work(is_busy && random_() % 4 == 0 ? 12 : 0); }

  Rows CommittedRows(std::int64_t last) const {
    Rows rows;
    for (const auto& [write, row] : rows_) {
      if (write <= last && ids_.Contains(write)) rows.push_back(row);
    }
    std::ranges::sort(rows);
    return rows;
  }

  // A folder has a file for each row, so that it can be cleaned by halves.
  void Publish(const std::string& name, std::int64_t last, const Rows& rows) {
    MakeFolder(location / name);
    for (const std::string& row : rows) Append(location / name / row, row + '\n');
    folders_.emplace(last, name);
  }

  void Write() {
    const std::int64_t id = ids_.open.emplace_back(++ids_.highest);
    Publish(fmt::format("delta_{0:07}_{0:07}_0000", id), id, {rows_[id] = std::to_string(id)});
  }

  void Settle() {
    if (ids_.open.empty()) return;
    const auto ended = ids_.open.begin() + random_() % ids_.open.size();
    if (random_() % 4 == 0) ids_.aborted.push_back(*ended);
    std::ranges::sort(ids_.aborted);
    ids_.open.erase(ended);
  }

  void Compact() {
    const std::int64_t last = ids_.open.empty() ? ids_.highest : ids_.open.front() - 1;
    if (last <= compacted_) return;
    const bool is_major = has_base_ || random_() % 2 == 0;
    has_base_ = is_major;
    const std::string name = is_major ? "base" : "delta_0000001";
    Publish(fmt::format("{}_{:07}_v{:07}", name, last, ++ids_.highest), last, CommittedRows(last));
    newest_ = std::prev(folders_.upper_bound(last))->second;
    compacted_ = last;
  }

  void Clean() {
    const auto oldest = std::ranges::find_if(folders_, [&](const auto& folder) {
      return folder.first <= compacted_ && folder.second != newest_;
    });
    if (oldest == folders_.end()) return;
    const std::vector<FileInfo> files = LocalFileSystem::List(location / oldest->second);
    Remove(files.empty() ? location / oldest->second : files.front().path);
    if (files.empty()) folders_.erase(oldest);
  }

  std::mt19937 random_;
  CommittedIds ids_ = {.highest = 0};
  std::map<std::int64_t, std::string> rows_;
  std::multimap<std::int64_t, std::string> folders_;  // By their last write.
  std::int64_t compacted_ = 0;
  std::string newest_;
  bool has_base_ = false;
};

Rows SortedRows(BusyHive& hive) {
  TableScan scan(hive, {.table = {.columns = SchemaOf("id:int"),
                                  .format = StorageFormat::Of(FileFormat::kText),
                                  .location = hive.location,
                                  .properties = {{"transactional", "true"}}},
                        .columns = {"id"},
                        .transactions = &hive});
  Rows rows;
  for (std::size_t split = 0; split < scan.SplitCount(); ++split) {
    const auto reader = scan.OpenSplit(split);
    while (const Batch batch = reader->Next()) AddShownRows(scan.schema(), *batch, rows);
  }
  std::ranges::sort(rows);
  return rows;
}

TEST(AcidScan, GivesTheRowsOfItsSnapshotOrFails) {
  int disturbed = 0;
  constexpr int kRuns = 120;
  for (unsigned seed = 0; seed < kRuns; ++seed) {
    const TemporaryFolder folder;
    BusyHive hive(folder.path(), seed);
    hive.Work(25);
    Rows rows = SortedRows(hive);
    EXPECT_EQ(rows, hive.rows_at_snapshot) << "seed " << seed;
    hive.is_busy = true;
    try {
      rows = SortedRows(hive);
      EXPECT_EQ(rows, hive.rows_at_snapshot) << "seed " << seed;
    } catch (const Error&) {
      ++disturbed;
    }
  }
  EXPECT_THAT(disturbed, testing::AllOf(testing::Gt(kRuns / 10), testing::Lt(kRuns * 9 / 10)));
}

}  // namespace
}  // namespace forage
