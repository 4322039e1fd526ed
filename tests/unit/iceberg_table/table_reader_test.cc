#include "iceberg/table/scan/table_reader.h"

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <parquet/arrow/writer.h>

#include <filesystem>
#include <random>

#include "storage/local_file_system.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"
#include "support/shown_rows.h"
#include "support/temporary_folder.h"
#include "types/arrow_form.h"
#include "types/column_builder.h"

namespace forage::iceberg {
namespace {

// Files by Arrow's writer, with small row groups and pages.
class ReadFiles : public testing::Test {
 protected:
  ReadFiles() { metadata_.specs.resize(1); }

  // A negative id is none.
  DataFile Write(const std::string& columns, const std::vector<int>& ids, std::int64_t rows,
                 const std::function<void(std::int64_t, std::vector<ColumnBuilder>&)>& append) {
    BatchBuilder builder(SchemaOf(columns));
    for (std::int64_t row = 0; row < rows; ++row) append(row, builder.columns());
    const Batch batch = builder.Finish(rows);
    arrow::FieldVector fields = batch->schema()->fields();
    for (std::size_t i = 0; i < ids.size(); ++i) {
      fields[i] = fields[i]->WithMetadata(
          arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(ids[i])}));
    }
    const std::string path = folder_.path() / std::to_string(++file_count_);
    const auto out = Unwrap(arrow::io::FileOutputStream::Open(path));
    Check(parquet::arrow::WriteTable(
        *arrow::Table::Make(arrow::schema(fields), batch->columns()), arrow::default_memory_pool(),
        out, 3000, parquet::WriterProperties::Builder().data_pagesize(500)->build()));
    Check(out->Close());
    return {.path = "file://" + path,
            .rows = rows,
            .size_bytes = static_cast<std::int64_t>(std::filesystem::file_size(path))};
  }

  Rows Read(const TableReader& reader, const FileTask& task, const RowRead& read) const {
    const Schema all = ToHiveSchema(schema_);
    Schema columns;
    for (const int id : read.field_ids) columns.push_back(all[schema_.PositionOf(id).value()]);
    if (read.adds_positions) columns.push_back({"position", {TypeKind::kBigInt}});
    Rows rows;
    const auto batches = reader.Open(task, read);
    while (const Batch batch = batches->Next()) AddShownRows(columns, *batch, rows);
    return rows;
  }

  Rows ReadAll(const DataFile& file, const std::string& timezone = "UTC") const {
    return Read({io_, metadata_, schema_, timezone}, {file}, {FieldIdsOf(schema_)});
  }

  TemporaryFolder folder_;
  LocalFileSystem files_{folder_.path()};
  FileIo io_{files_, {}};
  Metadata metadata_{.schemas = {{}}};
  TableSchema& schema_ = metadata_.schemas[0];
  int file_count_ = 0;
};

TEST_F(ReadFiles, GiveTheirLiveRowsAtAnyPositionsAndInAnyRanges) {
  constexpr std::int64_t kRows = 70'000;  // Each column has several pages.
  schema_.fields = {{1, "id", {Kind::kLong}}, {2, "text", {Kind::kString}}};
  FileTask task = {Write("id:int,text:string", {1, 2}, kRows,
                         [](std::int64_t row, auto& to) {
                           to[0].Append(static_cast<std::int32_t>(row));
                           row % 7 == 0 ? to[1].AppendNull()
                                        : to[1].AppendBytes(std::to_string(row % 100));
                         }),
                   5};
  DeleteFile by_position = {
      Write("file_path:string,pos:bigint", {kDeletePathFieldId, kDeletePositionFieldId}, 1000,
            [&](std::int64_t row, auto& to) {
              to[0].AppendBytes(row < 900 ? task.file.path : task.file.path + "x");
              to[1].Append(row * 11);
            }),
      5};
  by_position.content = Content::kPositionDeletes;
  DeleteFile by_text = {Write("old_name:string", {2}, 2,
                              [](std::int64_t row, auto& to) {
                                row == 0 ? to[0].AppendNull() : to[0].AppendBytes("13");
                              }),
                        6};
  by_text.content = Content::kEqualityDeletes;
  by_text.equality_ids = {2};
  task.deletes = {std::make_shared<DeleteFile>(by_position), std::make_shared<DeleteFile>(by_text)};
  const TableReader reader(io_, metadata_, schema_, "UTC");
  EXPECT_EQ(reader.DeletedPositions(task).cardinality(), 900);

  std::mt19937 random(18);
  for (int round = FuzzRounds(12); round > 0; --round) {
    RowSet wanted;
    for (auto count = random() % (1 << (round % 12)); count > 0; --count)
      wanted.add(std::uint64_t{random() % kRows});
    RowRead read{{2, 1}, true, round % 6 == 0 ? nullptr : &wanted};
    if (round % 5 == 0) read.field_ids.clear();
    Rows expected;
    for (std::uint64_t row = 0; row < kRows; ++row) {
      const bool is_deleted = (row % 11 == 0 && row < 9900) || row % 7 == 0 || row % 100 == 13;
      if (is_deleted || (read.only_positions != nullptr && !wanted.contains(row))) continue;
      expected.push_back(read.field_ids.empty() ? std::to_string(row)
                                                : fmt::format("{0}|{1}|{1}", row % 100, row));
    }
    Rows found;
    const auto step = static_cast<std::int64_t>(5000 + random() % task.file.size_bytes);
    for (; read.begin_byte < task.file.size_bytes; read.begin_byte += step) {
      read.end_byte = read.begin_byte + step;
      std::ranges::move(Read(reader, task, read), std::back_inserter(found));
    }
    ASSERT_EQ(found, expected) << round;
  }
}

TEST_F(ReadFiles, LoseRowsByANestedKeyThatWasSinceDropped) {
  const Field id = {1, "id", {Kind::kInt}};
  const Type pair = {.kind = Kind::kStruct,
                     .fields = {{3, "a", {Kind::kInt}}, {4, "b", {Kind::kInt}}}};
  const TableSchema present = {0, {id}};
  Metadata metadata = {.schemas = {present, {1, {id, {2, "pair", pair}}}}, .specs = {{}}};
  metadata.properties["schema.name-mapping.default"] =
      R"([{"field-id": 2, "names": ["pair"], "fields": [{"field-id": 4, "names": ["b"]}]}])";
  FileTask task = {
      Write("id:int,pair:struct<a:int,b:int>", {1, 2}, 4, [](std::int64_t row, auto& to) {
        to[0].Append(static_cast<std::int32_t>(row));
        if (row == 0) return to[1].AppendNull();
        to[1].children()[0].Append(20);
        to[1].children()[1].Append(static_cast<std::int32_t>(row * 10));
        to[1].EndValue();
      })};
  DeleteFile deletes = {Write("pair:struct<b:int>", {2}, 2,
                              [](std::int64_t row, auto& to) {
                                row == 0 ? to[0].children()[0].AppendNull()
                                         : to[0].children()[0].Append(20);
                                to[0].EndValue();
                              }),
                        1};
  deletes.content = Content::kEqualityDeletes;
  deletes.equality_ids = {4};
  task.deletes = {std::make_shared<DeleteFile>(deletes)};
  EXPECT_EQ(TableReader(io_, metadata, present, "UTC").AllDeletedPositions(task), RowSet({0, 2}));
}

TEST_F(ReadFiles, FindAColumnByIdThenPartitionThenNameThenDefault) {
  const auto field = [](int id, const std::string& name) {
    return Field{.id = id, .name = name, .type = {Kind::kInt}, .initial_default = "40"};
  };
  schema_.fields = {
      field(1, "a"), field(2, "b"), field(3, "c"), field(4, "d"), {5, "e", {Kind::kInt}}};
  metadata_.specs[0].fields = {{2, 1000, "b"}};
  metadata_.properties["schema.name-mapping.default"] =
      R"([{"field-id": 2, "names": ["b"]}, {"field-id": 3, "names": ["c", "old"]},
          {"field-id": 5, "names": ["e"]}])";
  DataFile file = Write("e:int,b:int,old:int", {1}, 1, [](std::int64_t, auto& to) {
    to[0].Append(10);
    to[1].Append(-1);
    to[2].Append(30);
  });
  file.partition = {std::int64_t{20}};
  EXPECT_EQ(ReadAll(file), Rows{"10|20|30|40|NULL"});
}

TEST_F(ReadFiles, GiveTheDefaultOfEveryType) {
  const DataFile file = Write("id:int", {100}, 1, [](std::int64_t, auto& to) { to[0].Append(1); });
  const Field number = {11, "n", {Kind::kInt}, false, "", "7"};
  const Field text = {12, "s", {Kind::kString}};
  for (const auto& [type, json, shown] : std::vector<std::tuple<Type, std::string, std::string>>{
           {{Kind::kBoolean}, "true", "true"},
           {{Kind::kLong}, "9007199254740993", "9007199254740993"},
           {{Kind::kFloat}, "1.5", "1.5"},
           {{Kind::kDecimal, 9, 2}, R"("-14.20")", "-14.20"},
           {{Kind::kDate}, R"("1500-01-02")", "1500-01-02"},
           {{Kind::kTime}, R"("22:31:08.12")", "22:31:08.120000"},
           {{Kind::kTimestamp}, R"("1969-11-16T22:31:08.123456")", "1969-11-16 22:31:08.123456"},
           {{Kind::kTimestampTzNs},
            R"("2017-11-16T22:31:08.123456789+00:00")",
            "2017-11-17 06:31:08.123456789"},
           {{Kind::kUuid},
            R"("F79C3E09-677C-4bbd-a479-3f349cb785e7")",
            "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
           {{Kind::kBinary}, R"("2541")", "%A"},
           {{.kind = Kind::kStruct, .fields = {number, text}}, R"({"12": "x"})", "(7,x)"},
           {{.kind = Kind::kList, .fields = {number}}, "[1, null]", "[1,NULL]"},
           {{.kind = Kind::kMap, .fields = {text, number}},
            R"({"keys": ["a", "b"], "values": [1, 2]})",
            "{a:1,b:2}"},
       }) {
    schema_.fields = {{1, "added", type, false, "", json}};
    EXPECT_EQ(ReadAll(file, "Asia/Shanghai"), Rows{shown});
  }
  schema_.fields = {{1, "added", {Kind::kDate}, false, "", "17"}};
  EXPECT_THAT([&] { ReadAll(file); }, FailsWith("column added: its default is not a value"));
}

TEST_F(ReadFiles, AreRefusedWhereTheyWouldGiveOtherValues) {
  const auto append = [](std::int64_t, auto& to) { to[0].Append(std::int64_t{1} << 40); };
  DataFile file = Write("id:bigint", {1}, 1, append);
  schema_.fields = {{1, "id", {Kind::kInt}}};
  EXPECT_THAT([&] { ReadAll(file); },
              FailsWith("the file holds bigint, but the table declares int"));
  schema_.fields[0].type = {.kind = Kind::kUnsupported, .unsupported_name = "variant"};
  EXPECT_THAT([&] { ReadAll(file); },
              FailsWith("column id: Iceberg's type variant is not supported"));
  schema_.fields[0].type = {Kind::kLong};
  EXPECT_THAT([&] { ReadAll(Write("id:bigint", {}, 1, append)); }, FailsWith("no field ids"));
  file.format = "ORC";
  EXPECT_THAT([&] { ReadAll(file); }, FailsWith("ORC files are not supported"));
}

}  // namespace
}  // namespace forage::iceberg
