#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "iceberg/table/scan/table_reader.h"
#include "iceberg/table/store/iceberg_store.h"
#include "iceberg/table/write/table_update.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"
#include "support/shown_rows.h"
#include "support/temporary_folder.h"
#include "transfer/compact/compact.h"
#include "transfer/sync/apply/table_changes.h"
#include "transfer/table/import_target.h"
#include "types/column_builder.h"
#include "types/value_parse.h"
#include "warehouse/key_index_folder.h"
#include "warehouse/partition_rows.h"

namespace forage {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Rows are texts between bars, in which "?" is a value that the log lacks.
Batch LoggedBatch(const Schema& columns, const Rows& rows) {
  BatchBuilder batch(columns);
  for (const std::string& row : rows) {
    auto column = batch.columns().begin();
    for (const std::string& value : Split(row, '|')) {
      if (value == "NULL" || value == "?") {
        column->AppendNull();
      } else if (!AppendParsed(value, *column)) {
        throw std::logic_error(row);
      }
      ++column;
    }
  }
  return batch.Finish(std::ssize(rows));
}

Rows InOrder(Rows rows) {
  std::ranges::sort(rows);
  return rows;
}

// A copy with its kept tables. `format` is "iceberg" or one of Hive's.
class SyncedCopy {
 public:
  SyncedCopy(const std::string& format, const std::string& columns, std::vector<std::string> key,
             const std::string& partition = "", std::size_t budget_bytes = 1 << 20)
      : target{SchemaOf(columns), std::move(key), true, true},
        budget_(home_.path() / "spill", budget_bytes) {
    RegisterTableStore(IcebergStore());
    ImportRequest request{.target = name};
    request.shape.is_iceberg = format == "iceberg";
    if (format == "orc") request.shape.format = FileFormat::kOrc;
    if (format == "text") request.shape.format = FileFormat::kText;
    if (!partition.empty()) request.shape.partition_by = {PartitionSpec::Parse(partition)};
    const Table made =
        PlanImportTarget(warehouse, request, {}, {.columns = target.columns}, {}).table;
    const auto transaction = Begin();
    StoreOf(made).Record(warehouse, *transaction, made);
    transaction->Commit();
  }

  Table table() { return warehouse.catalog().GetTable(name); }

  std::unique_ptr<Transaction> Begin() {
    return std::make_unique<Transaction>(
        warehouse.store(),
        std::vector{TableResource(name), TableResource(HistoryTableOf(name)),
                    TableResource(ChangesTableOf(name))},
        Transaction::Options{});
  }

  // One transaction of the source, or a part of one. Each row starts with + < > or -.
  void Log(std::int64_t second, Rows rows) {
    RowChanges changes{
        .spans = {{std::ssize(rows), second * 1'000'000, fmt::format("t{}", second)}}};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      changes.kinds.push_back(static_cast<RowKind>(std::string_view("+<>-").find(rows[row][0])));
      const std::vector<std::string> values = Split(rows[row].erase(0, 1), '|');
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (values[i] != "?") continue;
        changes.absent.resize(values.size());
        changes.absent[i].resize(rows.size());
        changes.absent[i][row] = 1;
      }
    }
    changes.rows = LoggedBatch(target.columns, rows);
    pending().Add(changes);
  }

  TableChanges& pending() {
    return pending_ ? *pending_ : pending_.emplace(warehouse, budget_, target);
  }

  AppliedChanges Commit(const std::map<std::string, std::string>& renames = {}) {
    const auto transaction = Begin();
    AppliedChanges applied = pending().Stage(*transaction, table(), renames);
    transaction->Commit();
    pending_.reset();
    return applied;
  }

  // Replaces the copy's rows behind the log's back, as a first copy or a reload does.
  void Copy(std::int64_t second, const Rows& rows) {
    const Batch batch = LoggedBatch(target.columns, rows);
    TableChanges replacing(warehouse, budget_, {target.columns, target.key});
    replacing.Truncate(0, "");
    replacing.Add({batch, std::vector(rows.size(), RowKind::kInsert)});
    const auto transaction = Begin();
    replacing.Stage(*transaction, table());
    CopiedRows copied(warehouse, budget_, target);
    copied.Add(batch);
    copied.Stage(*transaction, table(), second * 1'000'000, fmt::format("t{}", second));
    transaction->Commit();
    IndexCopy(warehouse, budget_, table(), target);
  }

  // Gives only the kept tables other columns.
  void Redefine(const std::string& columns, const std::map<std::string, std::string>& renames) {
    target.columns = SchemaOf(columns);
    Commit(renames);
  }

  // Sorted, and read as a query would.
  Rows Read(const TableName& which, std::vector<std::string> names = {}) {
    const Table stored = warehouse.catalog().GetTable(which);
    if (names.empty()) names = AllColumnNames(stored);
    Schema schema;
    for (const std::string& each : names)
      schema.push_back(AllColumns(stored)[FindColumn(AllColumns(stored), each).value()]);
    Rows rows;
    const auto read = [&](const std::unique_ptr<BatchReader>& reader) {
      while (const Batch batch = reader->Next()) AddShownRows(schema, *batch, rows);
    };
    if (!IsIceberg(stored)) {
      TableScan scan(warehouse.files(), {stored, PartitionsOrWhole(warehouse, stored), names});
      for (std::size_t i = 0; i < scan.SplitCount(); ++i) read(scan.OpenSplit(i));
      return InOrder(rows);
    }
    const iceberg::FileIo io = iceberg::FileIoOf(warehouse.files(), warehouse.catalog());
    const auto metadata = io.ReadMetadata(MetadataLocationOf(stored));
    const iceberg::TableReader reader(io, *metadata, metadata->schema(), "UTC");
    iceberg::RowRead wanted;
    for (const std::string& each : names)
      wanted.field_ids.push_back(metadata->schema().fields[*FindColumn(stored.columns, each)].id);
    for (const auto& task : iceberg::PlanScan(io, *metadata, metadata->CurrentSnapshot()).tasks)
      read(reader.Open(task, wanted));
    return InOrder(rows);
  }
  Rows Read() { return Read(name, ColumnNames(target.columns)); }

  // With each time as its second of the day, and the open end as "open".
  Rows History() {
    Rows rows = Read(HistoryTableOf(name));
    for (std::string& row : rows)
      row = ReplaceAll(ReplaceAll(row, "1970-01-01 00:00:", ""), "9999-12-31 00:00:00", "open");
    return rows;
  }

 private:
  TemporaryFolder home_;

 public:
  const TableName name{"default", "t"};
  Warehouse warehouse{DefaultSettings(home_.path())};
  ChangeTarget target;

 private:
  SpoolBudget budget_;
  std::optional<TableChanges> pending_;
};

class Apply : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Formats, Apply, testing::Values("iceberg", "parquet", "orc", "text"));

TEST_P(Apply, KeepsEachVersionThatATransactionLeft) {
  SyncedCopy copy(GetParam(), "id:int,v:string", {"id"});
  copy.Copy(1, {"1|a", "2|a", "3|a"});
  copy.Log(2, {"<1|a", ">1|b", "+4|a"});
  copy.Log(2, {"<1|b", ">1|c", "-4|a"});
  copy.Log(3, {"<1|c", ">5|c", "-2|a"});
  const AppliedChanges applied = copy.Commit();
  EXPECT_THAT((std::array{applied.inserts, applied.updates, applied.deletes, applied.written_rows,
                          applied.removed_rows}),
              ElementsAre(1, 3, 2, 1, 2));
  copy.Copy(4, {"3|a", "5|d"});
  EXPECT_THAT(copy.History(), ElementsAre("01|02|copy|update|1|a", "01|03|copy|delete|2|a",
                                          "01|open|copy|NULL|3|a", "02|03|update|update|1|c",
                                          "03|04|update|reload|5|c", "04|open|reload|NULL|5|d"));
  EXPECT_THAT(copy.Read(ChangesTableOf(copy.name)),
              testing::IsSupersetOf({"1|copy|1970-01-01 00:00:01|t1|NULL|NULL",
                                     "9|update_after|1970-01-01 00:00:03|t3|5|c",
                                     "11|reload|1970-01-01 00:00:04|t4|NULL|NULL"}));
}

TEST_P(Apply, PutsACommitWithAnEarlierTimeAfterTheLast) {
  SyncedCopy copy(GetParam(), "id:int,v:string", {"id"});
  copy.Copy(5, {"1|a"});
  copy.Log(4, {"<1|a", ">1|b"});
  copy.Commit();
  EXPECT_THAT(copy.History(),
              ElementsAre("05.000001|open|update|NULL|1|b", "05|05.000001|copy|update|1|a"));
}

TEST_P(Apply, TakesKeyedChangesTwiceWithNoHarm) {
  SyncedCopy copy(GetParam(), "id:int,v:string", {"id"});
  copy.Copy(1, {"1|a", "2|a"});
  for (const int second : {2, 3}) {
    copy.Log(second, {"<1|a", ">3|a", "+1|b", "-2|a", "+4|a"});
    EXPECT_EQ(copy.Commit().reload_reason, "");
    EXPECT_THAT(copy.Read(), ElementsAre("1|b", "3|a", "4|a"));
  }
}

TEST_P(Apply, AsksForAReloadAndStagesNothing) {
  const std::vector<std::tuple<std::vector<std::string>, Rows, std::string>> cases = {
      {{}, {"-1|a", "-1|a"}, "lacks a row that the source has changed"},
      {{"id"}, {"<7|?", ">8|?"}, "only part of a changed row"},
      {{"id"}, {"+2|?"}, "lacks a new row's value of"},
      {{"id"}, {"-?|a"}, "that names a row"}};
  for (const auto& [key, rows, reason] : cases) {
    SyncedCopy copy(GetParam(), "id:int,v:string", key);
    copy.Copy(1, {"1|a"});
    copy.Log(2, {"+9|z"});
    copy.Log(3, rows);
    EXPECT_THAT(copy.Commit().reload_reason, HasSubstr(reason));
    EXPECT_THAT(copy.Read(), ElementsAre("1|a"));
    EXPECT_THAT(copy.History(), ElementsAre("01|open|copy|NULL|1|a"));
  }
}

TEST_P(Apply, KeptTablesLoseNoValueWhenColumnsChange) {
  SyncedCopy copy(GetParam(), "id:int,valid_to:int,source_valid_to:int,a:int,b:int,c:int", {"id"});
  copy.Copy(1, {"1|2|3|4|5|6"});
  copy.Redefine("id:bigint,valid_to:int,source_valid_to:int,b:int,a:int", {{"a", "b"}, {"b", "a"}});
  copy.Redefine("id:bigint,valid_to:int,source_valid_to:int,b:int,a:date,c:int", {});
  EXPECT_EQ(Join(AllColumnNames(copy.warehouse.catalog().GetTable(HistoryTableOf(copy.name))), ","),
            "valid_from,valid_to,opened_by,closed_by,id,source_valid_to,source_source_valid_to,b,"
            "a_old1,c_old1,a,c");
  EXPECT_THAT(copy.History(), ElementsAre("01|open|copy|NULL|1|2|3|4|5|6|NULL|NULL"));
}

TEST(KeptTables, MustBeOurOwnAndStartFromACopy) {
  SyncedCopy copy("parquet", "id:int", {"id"});
  copy.Log(1, {"+1"});
  EXPECT_THAT(copy.Commit().reload_reason, HasSubstr("history must start from a copy"));
  Table other = copy.table();
  other.name = HistoryTableOf(copy.name);
  copy.warehouse.catalog().Apply({PutTable{other}});
  EXPECT_THAT([&] { copy.Copy(2, {"1"}); }, FailsWith("was not made by a sync"));
}

TEST(KeyIndex, FollowsARollback) {
  SyncedCopy copy("iceberg", "id:int,v:string", {"id"});
  copy.Copy(1, {"1|a", "2|a"});
  const auto io = iceberg::FileIoOf(copy.warehouse.files(), copy.warehouse.catalog());
  const std::int64_t first =
      io.ReadMetadata(MetadataLocationOf(copy.table()))->CurrentSnapshot()->id;
  for (const int second : {2, 3}) {
    copy.Log(second, {"<1|?", fmt::format(">?|{}", second)});
    copy.Commit();
  }
  auto transaction = copy.Begin();
  iceberg::TableUpdate::Of(copy.warehouse, *transaction, copy.table()).Edit([&](auto& metadata) {
    metadata.MakeCurrent(first, iceberg::NowMillis());
  });
  transaction->Commit();
  transaction.reset();
  copy.Log(4, {"<1|?", ">7|?"});
  copy.Commit();
  EXPECT_THAT(copy.Read(), ElementsAre("2|a", "7|a"));
}

// Makes random changes to a list of rows, and logs them.
class ApplyModel {
 public:
  ApplyModel(const std::string& format, int seed)
      : random_(seed),
        key_(std::array<std::vector<std::string>, 3>{{{"id"}, {"shard", "id"}, {}}}[seed % 3]),
        copy_(format, "id:bigint,shard:string,small:tinyint,note:string,part:int", key_,
              std::array{"", "part", "half=part div 2"}[Below(3)], Below(2) == 0 ? 0 : 1 << 20) {
    Reload();
  }

  void RunCommit() {
    for (std::size_t count = Below(6); count > 0; --count) RunTransaction();
    if (Below(4) == 0) copy_.pending().Stage(*copy_.Begin(), copy_.table());  // As after a crash.
    if (Below(3) == 0) HarmIndex();
    ASSERT_EQ(copy_.Commit().reload_reason, "");
    ASSERT_EQ(copy_.Read(), InOrder(rows_));
    if (Below(4) == 0) {
      for (const TableName& name : {copy_.name, HistoryTableOf(copy_.name)})
        Compact(copy_.warehouse, {.table = name});
    }
    if (Below(8) == 0) Reload();
  }

  void CheckKeptTables() {
    std::vector<std::string> names = ColumnNames(copy_.target.columns);
    names.insert(names.begin(), {"valid_from", "valid_to"});
    const Rows versions = copy_.Read(HistoryTableOf(copy_.name), names);
    for (const auto& [second, expected] : states_) {
      const std::string time = fmt::format("1970-01-01 00:{:02}:{:02}", second / 60, second % 60);
      Rows held;
      for (const std::string& row : versions) {
        if (row.substr(0, 19) <= time && time < row.substr(20, 19)) held.push_back(row.substr(40));
      }
      ASSERT_EQ(InOrder(held), InOrder(expected)) << time;
    }
    names[0] = "change_number";
    names[1] = "change_kind";
    EXPECT_EQ(copy_.Read(ChangesTableOf(copy_.name), names), InOrder(log_));
  }

 private:
  std::size_t Below(std::size_t limit) { return random_() % limit; }

  // Nothing if its key is taken.
  std::optional<std::string> NewRow(const std::string& replaced) {
    std::vector<std::string> values = {
        std::to_string(static_cast<int>(Below(key_.empty() ? 2 : 60)) - 1),
        Below(2) == 0 ? "a" : "b", std::to_string(Below(2)), Below(2) == 0 ? "NULL" : "note",
        std::to_string(Below(3))};
    for (std::size_t i = 0; !replaced.empty() && i < values.size(); ++i) {
      if (Below(3) != 0) values[i] = Split(replaced, '|')[i];
    }
    const std::string key = values[0] + '|' + (key_.size() == 2 ? values[1] : "");
    if (!key_.empty() && std::ranges::any_of(rows_, [&](const std::string& row) {
          return row != replaced && row.starts_with(key);
        })) {
      return std::nullopt;
    }
    return Join(values, "|");
  }

  // As MySQL's minimal images: the key before, and the changed values after.
  std::string Image(const std::string& row, const std::string& before) {
    std::vector<std::string> values = Split(row, '|');
    const bool is_minimal = Below(2) == 0;
    for (std::size_t i = 0; is_minimal && i < values.size(); ++i) {
      if (before.empty() ? !key_.empty() && i >= key_.size() : Split(before, '|')[i] == values[i])
        values[i] = "?";
    }
    return Join(values, "|");
  }

  void Record(const std::string& kind, const std::string& row = "NULL|NULL|NULL|NULL|NULL") {
    log_.push_back(fmt::format("{}|{}|{}", log_.size() + 1, kind, row));
  }

  void ChangeRow(Rows& logged) {
    const std::size_t kind = rows_.empty() ? 0 : Below(5);
    const auto old =
        rows_.begin() + static_cast<int>(Below(std::max<std::size_t>(rows_.size(), 1)));
    const std::optional<std::string> row = NewRow(kind < 2 ? "" : *old);
    if (kind == 4) {
      logged.push_back('-' + Image(*old, ""));
      Record("delete", *old);
      rows_.erase(old);
    } else if (row && kind < 2) {
      logged.push_back('+' + *row);
      Record("insert", rows_.emplace_back(*row));
    } else if (row) {
      logged.push_back('<' + Image(*old, ""));
      logged.push_back('>' + Image(*row, *old));
      Record("update_before", *old);
      Record("update_after", *old = *row);
    }
  }

  void RunTransaction() {
    ++second_;
    if (Below(25) == 0) {
      copy_.pending().Truncate(second_ * 1'000'000LL, fmt::format("t{}", second_));
      Record("truncate");
      rows_.clear();
    } else {
      for (std::size_t parts = 1 + Below(2); parts > 0; --parts) {
        Rows logged;
        for (std::size_t count = Below(12); count > 0; --count) ChangeRow(logged);
        copy_.Log(second_, logged);
      }
    }
    states_[second_] = rows_;
  }

  void Reload() {
    std::erase_if(rows_, [&](const std::string&) { return Below(5) == 0; });
    for (int i = 0; i < 10; ++i) {
      if (const auto row = NewRow("")) rows_.push_back(*row);
    }
    Record(log_.empty() ? "copy" : "reload");
    copy_.Copy(++second_, rows_);
    states_[second_] = rows_;
  }

  void HarmIndex() {
    if (Below(3) == 0) return RemoveKeyIndex(copy_.warehouse.settings(), copy_.table());
    for (const auto& item : std::filesystem::recursive_directory_iterator(
             copy_.warehouse.settings().home / "key-index")) {
      if (item.is_regular_file() && Below(2) == 0)
        std::fstream(item.path()).seekp(static_cast<int>(Below(item.file_size()))).put('x');
    }
  }

  std::mt19937 random_;
  const std::vector<std::string> key_;
  SyncedCopy copy_;
  Rows rows_;
  Rows log_;
  int second_ = 0;
  std::map<int, Rows> states_;
};

TEST_P(Apply, AgreesWithAModel) {
  for (int seed = 0; seed < FuzzRounds(GetParam() == "iceberg" ? 6 : 3); ++seed) {
    SCOPED_TRACE(seed);
    ApplyModel model(GetParam(), seed);
    for (int commit = 0; commit < 12; ++commit) ASSERT_NO_FATAL_FAILURE(model.RunCommit());
    model.CheckKeptTables();
  }
}

}  // namespace
}  // namespace forage
