#include "warehouse/table_sink.h"

#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "formats/write/write_memory.h"
#include "support/errors.h"
#include "support/shown_rows.h"
#include "support/temporary_folder.h"
#include "types/column_builder.h"
#include "warehouse/crashing_file_system.h"
#include "warehouse/table_scan.h"

namespace forage {
namespace {

using testing::AnyOf;

// Rows are "value|partition".
Batch TextBatch(const Rows& rows) {
  BatchBuilder batch(SchemaOf("v:string,p:string"));
  for (const std::string& row : rows) {
    batch.columns()[0].AppendBytes(row.substr(0, row.rfind('|')));
    batch.columns()[1].AppendBytes(row.substr(row.rfind('|') + 1));
  }
  return batch.Finish(std::ssize(rows));
}

class TableSinkTest : public testing::Test {
 protected:
  static Table TableNamed(Warehouse& warehouse, const std::string& name,
                          FileFormat format = FileFormat::kText) {
    return warehouse.catalog()
        .FindTable({"default", name})
        .value_or(Table{.name = {"default", name},
                        .columns = SchemaOf("v:string"),
                        .partition_columns = SchemaOf("p:string"),
                        .format = StorageFormat::Of(format),
                        .location = warehouse.DefaultLocation("default") / name});
  }

  // Writes the same rows to all the tables, in one commit.
  static void Write(Warehouse& warehouse, const std::vector<Table>& tables, Replace replace,
                    const Rows& rows) {
    std::vector<Resource> resources;
    resources.reserve(tables.size());
    for (const Table& table : tables) resources.push_back(TableResource(table.name));
    Transaction transaction(warehouse.store(), resources, {});
    for (const Table& table : tables) {
      TableSink sink(warehouse, transaction,
                     {.table = table, .replace = replace, .refuses_null_lookalikes = true});
      sink.NewWriter()->Write(TextBatch(rows), 1);
      sink.Stage();
    }
    transaction.Commit();
  }

  static Rows Read(Warehouse& warehouse, const std::string& name) {
    const ReadSnapshot snapshot(warehouse.store(), TableName{"default", name});
    Warehouse frozen = warehouse.AsOf(snapshot);
    const Table table = TableNamed(frozen, name);
    TableScan scan(frozen.files(),
                   {table, frozen.catalog().ListPartitions(table.name), {"v", "p"}});
    Rows rows;
    for (std::size_t split = 0; split < scan.SplitCount(); ++split) {
      const auto reader = scan.OpenSplit(split);
      while (const Batch batch = reader->Next()) AddShownRows(scan.schema(), *batch, rows);
    }
    return rows;
  }

  TemporaryFolder home;
  Warehouse warehouse{DefaultSettings(home.path())};
};

TEST_F(TableSinkTest, APowerCutAtAnyStepLeavesBothTablesOldOrBothNew) {
  const Rows old_rows = {"67799|湖北", "1|甘肃"};
  const Rows new_rows = {"67800|湖北", "1|西藏"};
  Write(warehouse, {TableNamed(warehouse, "old")}, Replace::kNothing, old_rows);

  for (int step = 0;; ++step) {
    ASSERT_LT(step, 1000) << "the commit never finishes";
    const TemporaryFolder copy;
    std::filesystem::copy(home.path(), copy.path(), std::filesystem::copy_options::recursive);
    const Settings settings = DefaultSettings(copy.path());
    bool has_crashed = false;
    bool is_committed = true;
    testing::internal::CaptureStderr();
    try {
      Warehouse doomed(settings, std::make_unique<CrashingFileSystem>(settings, step, has_crashed));
      Write(doomed, {TableNamed(doomed, "old"), TableNamed(doomed, "new")}, Replace::kWholeTable,
            new_rows);
    } catch (const Error&) {
      is_committed = false;
    }
    Warehouse restarted(settings);
    testing::internal::GetCapturedStderr();

    const std::pair found(Read(restarted, "old"), Read(restarted, "new"));
    const std::pair after(new_rows, new_rows);
    EXPECT_THAT(found, AnyOf(after, is_committed ? after : std::pair(old_rows, Rows())))
        << "step " << step;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(copy.path())) {
      EXPECT_THAT(entry.path().string(), testing::Not(testing::ContainsRegex("staging|journal/")))
          << "step " << step;
    }
    if (!has_crashed) {
      EXPECT_GT(step, 40);
      break;
    }
  }
}

TEST_F(TableSinkTest, AReaderSeesOneCommitWhole) {
  const auto rows_of = [](int version) {
    return Rows{std::to_string(version) + "|a", std::to_string(version) + "|b"};
  };
  Write(warehouse, {TableNamed(warehouse, "t")}, Replace::kNothing, rows_of(0));
  constexpr int kLastVersion = 15;
  const std::jthread writer([&] {
    Warehouse own(warehouse.settings());
    for (int version = 1; version <= kLastVersion; ++version) {
      Write(own, {TableNamed(own, "t")}, Replace::kWholeTable, rows_of(version));
    }
  });
  for (int version = 0; version != kLastVersion;) {
    const Rows rows = Read(warehouse, "t");
    version = std::stoi(rows.at(0));
    ASSERT_EQ(rows, rows_of(version));
  }
}

TEST_F(TableSinkTest, AnyTextReadsBackWhole) {
  std::mt19937 random(7);
  const std::vector<std::string> pieces = {"\\", "N", "n", "\xEF\xBB\xBF", "\2", "\1", "\n", "\r"};
  for (int round = 0; round < 24; ++round) {
    Rows rows(1 + random() % 4);
    for (std::string& row : rows) {
      // Even rounds mostly need no escaping, and so undo the trial's.
      for (auto count = random() % 5; count > 0; --count)
        row += pieces[random() % (round % 2 == 0 ? 5 : 8)];
      row += "|a";
    }
    const std::string name = "t" + std::to_string(round);
    Write(warehouse, {TableNamed(warehouse, name)}, Replace::kNothing, rows);
    EXPECT_EQ(Read(warehouse, name), rows);
  }
}

TEST_F(TableSinkTest, KeysThatDifferInOneByteOrInLengthPart) {
  std::vector<std::string> keys;
  for (std::size_t size = 1; size <= 18; ++size) {
    keys.emplace_back(size, 'a');
    keys.push_back(std::string(size - 1, 'a') + 'b');
  }
  std::mt19937 random(3);
  Rows rows;
  for (int row = 0; row < 1000; ++row) {
    rows.push_back(std::to_string(row) + '|' + keys[random() % keys.size()]);
  }
  Write(warehouse, {TableNamed(warehouse, "t")}, Replace::kNothing, rows);
  std::ranges::stable_sort(rows, {},
                           [](const std::string& row) { return row.substr(row.find('|')); });
  EXPECT_EQ(Read(warehouse, "t"), rows);

  rows[700] = "a\nb|a";
  EXPECT_THAT([&] { Write(warehouse, {TableNamed(warehouse, "t")}, Replace::kNothing, rows); },
              FailsWith("row 701, column v"));
}

TEST_F(TableSinkTest, EscapingTurnsOnOnlyWhenAllRowsAreRewritten) {
  Write(warehouse, {TableNamed(warehouse, "t")}, Replace::kNothing, {"C:\\x|a", "1|b"});
  const auto overwrite = [&](const Rows& rows) {
    Write(warehouse, {TableNamed(warehouse, "t")}, Replace::kWrittenPartitions, rows);
  };
  EXPECT_THAT([&] { overwrite({"1\n2|b"}); }, FailsWith("line break"));
  EXPECT_EQ(Read(warehouse, "t"), (Rows{"C:\\x|a", "1|b"}));
  overwrite({"C:\\x|a", "1\n2|b"});
  EXPECT_EQ(Read(warehouse, "t"), (Rows{"C:\\x|a", "1\n2|b"}));
}

TEST_F(TableSinkTest, SkippedLinesAndTheNullMarkerTakeNoRows) {
  Table table = TableNamed(warehouse, "t");
  table.properties = {{"skip.header.line.count", "2"},
                      {"skip.footer.line.count", "1"},
                      {"serialization.null.format", "-"}};
  Write(warehouse, {table}, Replace::kNothing, {"1|a", "2|a"});
  EXPECT_THAT([&] { Write(warehouse, {table}, Replace::kNothing, {"-|a"}); },
              FailsWith("row 1, column v"));
  EXPECT_EQ(Read(warehouse, "t"), (Rows{"1|a", "2|a"}));
}

TEST_F(TableSinkTest, RowsPastTheMemoryBudgetKeepTheirOrder) {
  WriteMemory::SetLimit(128 << 20);
  for (const FileFormat format : {FileFormat::kText, FileFormat::kParquet, FileFormat::kOrc}) {
    const std::string name(FormatName(format));
    Transaction transaction(warehouse.store(), {TableResource({"default", name})}, {});
    TableSink sink(warehouse, transaction, {.table = TableNamed(warehouse, name, format)});
    Rows rows;
    for (int row = 0; row < 12'000; ++row) {
      rows.push_back(std::to_string(row) + std::string(900, 'x') +
                     (row % 2 == 0 ? "|0" : '|' + std::to_string(row % 10)));
    }
    sink.NewWriter()->Write(TextBatch(rows), 1);
    EXPECT_EQ(sink.Commit().files, 6);
    std::ranges::stable_sort(rows, {}, [](const std::string& row) { return row.back(); });
    EXPECT_TRUE(Read(warehouse, name) == rows) << name;
  }
}

}  // namespace
}  // namespace forage
