#include <gtest/gtest.h>

#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "commit/receipts.h"
#include "crashing_file_system.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "warehouse/warehouse.h"

namespace forage {
namespace {

const TableName kLeft = {"default", "left"};
const TableName kRight = {"default", "right"};

// These tables keep their rows in a property, one letter for each commit.
std::string LettersIn(Catalog& catalog, const TableName& name) {
  return catalog.GetTable(name).properties["letters"];
}

// An empty `commit_id` stands for another engine, which leaves that property alone.
PutTable PlanLetter(Warehouse& warehouse, const TableName& name, char letter,
                    const std::string& commit_id, std::size_t log_size = 100) {
  const iceberg::FileIo io(warehouse.files(), warehouse.catalog().FormerRoots());
  PutTable put{warehouse.catalog().FindTable(name).value_or(
      Table{.name = name, .location = Path() / name.table})};
  put.replaces = MetadataLocationOf(put.table);
  iceberg::Metadata metadata{.uuid = iceberg::RandomUuid(),
                             .location = io.Uri(put.table.location),
                             .last_column_id = 1,
                             .schemas = {{.fields = {{1, "id", {iceberg::Kind::kInt}}}}},
                             .specs = {{}}};
  if (!put.replaces.empty()) {
    metadata = *io.ReadMetadata(put.replaces);
    metadata.metadata_log.push_back({0, put.replaces});
    if (metadata.metadata_log.size() > log_size)
      metadata.metadata_log.erase(metadata.metadata_log.begin());
  }
  metadata.properties["letters"] += letter;
  if (!commit_id.empty()) metadata.properties[iceberg::kCommitIdProperty] = commit_id;
  const Path file = put.table.location / "metadata" / ("0" + iceberg::RandomUuid() + ".json");
  warehouse.files().MakeFolders(file.Parent());
  io.WriteFile(file, ToJsonText(metadata));
  warehouse.files().Sync(file.Parent());
  DescribeIcebergTable(metadata, io.Uri(file), put.table);
  return put;
}

void CommitAsOther(Warehouse& warehouse, const TableName& name, const std::string& commit_id = "",
                   std::size_t log_size = 100) {
  warehouse.catalog().Apply({PlanLetter(warehouse, name, 's', commit_id, log_size)});
}

class LetterSwap : public PendingSwap {
 public:
  LetterSwap(Warehouse& warehouse, Transaction& transaction, TableName name)
      : warehouse_(warehouse), transaction_(transaction), name_(std::move(name)) {
    const Path folder = transaction.NewSwapFolder(Path() / name_.table / "data");
    iceberg::FileIo(warehouse.files(), {}).WriteFile(folder / "rows", "f");
    warehouse.files().Sync(folder);
  }

  // As a real one does, it removes its last plan.
  std::optional<PutTable> Plan() override {
    Discarded();
    PutTable put = PlanLetter(warehouse_, name_, 'f', transaction_.id());
    planned_ = warehouse_.files().Resolve(MetadataLocationOf(put.table));
    after_plan(++plans);
    return put;
  }
  void Committed() override { is_committed = true; }
  void Discarded() override {
    if (planned_) warehouse_.files().Remove(*std::exchange(planned_, std::nullopt));
  }

  std::function<void(int)> after_plan = [](int) {};
  int plans = 0;
  bool is_committed = false;

 private:
  Warehouse& warehouse_;
  Transaction& transaction_;
  TableName name_;
  std::optional<Path> planned_;
};

LetterSwap& AddLetter(Warehouse& warehouse, Transaction& transaction, const TableName& name) {
  return static_cast<LetterSwap&>(
      transaction.AddSwap(name, std::make_unique<LetterSwap>(warehouse, transaction, name)));
}

std::size_t DataFileCount(Warehouse& warehouse, const TableName& name) {
  return warehouse.files().ListDataFiles(Path() / name.table / "data").size();
}

class SwapTest : public testing::Test {
 protected:
  SwapTest() {
    CommitAsOther(warehouse, kLeft);
    CommitAsOther(warehouse, kRight);
  }

  static std::vector<Resource> Both() { return {TableResource(kLeft), TableResource(kRight)}; }

  // Loses power at the step. With `conflicts`, another program gets in before the first try.
  static bool CrashAt(const Settings& settings, int step, bool conflicts, bool& is_committed) {
    bool has_crashed = false;
    Warehouse other(settings);
    try {
      Warehouse doomed(settings, std::make_unique<CrashingFileSystem>(settings, step, has_crashed));
      Transaction transaction(doomed.store(), Both(), {.once = "key"});
      AddLetter(doomed, transaction, kLeft);
      AddLetter(doomed, transaction, kRight).after_plan = [&](int plan) {
        if (conflicts && plan == 1) CommitAsOther(other, kRight);
      };
      transaction.Commit();
      is_committed = true;
    } catch (const Error&) {
      is_committed = false;
    }
    return has_crashed;
  }

  TemporaryFolder folder;
  Settings settings = DefaultSettings(folder.path());
  Warehouse warehouse{settings};
  Catalog& catalog = warehouse.catalog();
};

TEST_F(SwapTest, AConflictIsPlannedAgainOnTopOfTheOtherCommit) {
  Transaction transaction(warehouse.store(), Both(), {});
  AddLetter(warehouse, transaction, kLeft);
  LetterSwap& swap = AddLetter(warehouse, transaction, kRight);
  swap.after_plan = [&](int plan) {
    if (plan <= 2) CommitAsOther(warehouse, kRight);
  };
  transaction.Commit();
  EXPECT_TRUE(swap.is_committed);
  EXPECT_EQ(LettersIn(catalog, kLeft), "sf");
  EXPECT_EQ(LettersIn(catalog, kRight), "sssf");
}

TEST_F(SwapTest, APlanThatCannotFollowChangesNothing) {
  {
    Transaction transaction(warehouse.store(), Both(), {.once = "key"});
    AddLetter(warehouse, transaction, kLeft);
    AddLetter(warehouse, transaction, kRight).after_plan = [&](int plan) {
      if (plan > 1) throw CommitConflict({.cause = "its rows are gone"});
      CommitAsOther(warehouse, kRight);
    };
    EXPECT_THROW(transaction.Commit(), CommitConflict);
  }
  EXPECT_EQ(LettersIn(catalog, kLeft) + LettersIn(catalog, kRight), "sss");
  EXPECT_EQ(DataFileCount(warehouse, kLeft) + DataFileCount(warehouse, kRight), 0);
  EXPECT_EQ(warehouse.files().List(Path() / "left/metadata").size(), 1);
  EXPECT_FALSE(WasCommitted(warehouse.store(), "key", kLeft));
}

TEST_F(SwapTest, APowerCutAtEachStepLeavesAllOrNothing) {
  for (const auto [conflicts, is_overtaken] : {std::pair(true, false), std::pair(false, true)}) {
    std::set<bool> outcomes;
    bool has_crashed = true;
    for (int step = 0; has_crashed; ++step) {
      SCOPED_TRACE(testing::Message() << "step " << step << ", conflict " << conflicts);
      const TemporaryFolder copy;
      std::filesystem::copy(folder.path(), copy.path(), std::filesystem::copy_options::recursive);
      const Settings copied = DefaultSettings(copy.path());
      Warehouse other(copied);
      testing::internal::CaptureStderr();
      bool is_committed = false;
      has_crashed = CrashAt(copied, step, conflicts, is_committed);
      if (is_overtaken) CommitAsOther(other, kLeft);
      Warehouse restarted(copied);
      testing::internal::GetCapturedStderr();

      const bool is_made = WasCommitted(restarted.store(), "key", kLeft);
      outcomes.insert(is_made);
      EXPECT_TRUE(is_made || !is_committed);
      for (const TableName& name : {kLeft, kRight}) {
        EXPECT_EQ(std::ranges::count(LettersIn(restarted.catalog(), name), 'f'), is_made ? 1 : 0);
        EXPECT_TRUE(!is_made || DataFileCount(restarted, name) == 1);
        EXPECT_TRUE(restarted.files().Exists(
            iceberg::FileIo(restarted.files(), restarted.catalog().FormerRoots())
                .Resolve(MetadataLocationOf(restarted.catalog().GetTable(name)))));
      }
      EXPECT_TRUE(restarted.files().List(JournalEntry::Folder(restarted.store())).empty());
    }
    EXPECT_EQ(outcomes.size(), 2);
  }
}

TEST_F(SwapTest, TheHistoryTellsASwapsFateUntilItIsCutShort) {
  const iceberg::FileIo io(warehouse.files(), {});
  const auto fate = [&](const PutTable& put) {
    return FateOfSwap(io, put, MetadataLocationOf(catalog.GetTable(put.table.name)));
  };
  const PutTable made = PlanLetter(warehouse, kLeft, 'f', "1");
  const PutTable lost = PlanLetter(warehouse, kLeft, 'f', "2");
  EXPECT_EQ(fate(made), SwapFate::kPending);
  catalog.Apply({made});
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(fate(made), SwapFate::kMade);
    EXPECT_NE(fate(lost), SwapFate::kMade);
    catalog.Apply({made});
    EXPECT_THROW(catalog.Apply({lost}), CommitConflict);
    CommitAsOther(warehouse, kLeft, "", 1);
  }
  EXPECT_EQ(LettersIn(catalog, kLeft), "sfsss");

  const PutTable overtaken = PlanLetter(warehouse, kLeft, 'f', "3");
  for (int round = 0; round < 3; ++round) CommitAsOther(warehouse, kLeft, "", 1);
  EXPECT_EQ(fate(overtaken), SwapFate::kLost);
  CommitAsOther(warehouse, kLeft, "of another home", 1);
  EXPECT_EQ(fate(overtaken), SwapFate::kUnknown);
}

TEST_F(SwapTest, AReaderKeepsAllTablesAsTheyWere) {
  const ReadSnapshot snapshot(warehouse.store(), Both());
  EXPECT_EQ(LettersIn(snapshot.catalog(), kLeft), "s");
  CommitAsOther(warehouse, kLeft);
  Transaction transaction(warehouse.store(), Both(), {});
  AddLetter(warehouse, transaction, kLeft);
  AddLetter(warehouse, transaction, kRight);
  transaction.Commit();
  EXPECT_EQ(LettersIn(snapshot.catalog(), kLeft) + LettersIn(snapshot.catalog(), kRight), "ss");
  EXPECT_EQ(LettersIn(catalog, kLeft) + LettersIn(catalog, kRight), "ssfsf");
}

TEST_F(SwapTest, NoChangeTakesAnotherProgramsCommitAway) {
  const Table old = catalog.GetTable(kLeft);
  const std::string old_pointer = MetadataLocationOf(old);
  CommitAsOther(warehouse, kLeft);
  catalog.Apply({PutTable{old}});
  EXPECT_THROW(catalog.Apply({PutTable{{.name = kLeft}}}), CommitConflict);
  EXPECT_THROW(catalog.Apply({DropTable{kLeft, old_pointer}}), CommitConflict);
  EXPECT_EQ(LettersIn(catalog, kLeft), "ss");

  Table renamed = old;
  renamed.name.table = "renamed";
  const std::vector<CatalogChange> rename = {PutTable{.table = renamed, .renames = kLeft},
                                             DropTable{kLeft, old_pointer}};
  catalog.Apply(rename);
  EXPECT_FALSE(catalog.FindTable(kLeft));
  CommitAsOther(warehouse, kLeft);
  catalog.Apply(rename);
  catalog.Apply({DropTable{kLeft, old_pointer}});
  EXPECT_EQ(LettersIn(catalog, renamed.name), "ss");
  EXPECT_EQ(LettersIn(catalog, kLeft), "s");
}

}  // namespace
}  // namespace forage
