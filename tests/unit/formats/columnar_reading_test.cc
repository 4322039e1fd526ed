#include <arrow/io/file.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <orc/OrcFile.hh>

#include <functional>

#include "formats/reading.h"

namespace forage {
namespace {

using parquet::ConvertedType;
using parquet::Repetition;
using parquet::schema::NodePtr;

NodePtr IntNode(const std::string& name, Repetition::type repetition) {
  return parquet::schema::PrimitiveNode::Make(name, repetition, parquet::Type::INT32);
}

NodePtr GroupOf(const std::string& name, Repetition::type repetition,
                const parquet::schema::NodeVector& fields,
                ConvertedType::type meaning = ConvertedType::NONE) {
  return parquet::schema::GroupNode::Make(name, repetition, fields, meaning);
}

// Writes the same entries to each leaf of one column.
template <typename Physical>
Rows ThroughParquet(TestFile&& file, const NodePtr& column,
                    const std::vector<typename Physical::c_type>& values,
                    const std::vector<std::int16_t>& definitions = {},
                    const std::vector<std::int16_t>& repetitions = {},
                    const std::string& writer_name = "another writer") {
  const auto output = *arrow::io::FileOutputStream::Open(file.files.MachinePath(file.path));
  const auto writer = parquet::ParquetFileWriter::Open(
      output,
      std::static_pointer_cast<parquet::schema::GroupNode>(
          GroupOf("schema", Repetition::REQUIRED, {column})),
      parquet::WriterProperties::Builder().created_by(writer_name)->build());
  parquet::RowGroupWriter* group = writer->AppendRowGroup();
  for (int leaf = 0; leaf < writer->num_columns(); ++leaf) {
    static_cast<parquet::TypedColumnWriter<Physical>*>(group->NextColumn())
        ->WriteBatch(std::max(std::ssize(values), std::ssize(definitions)), definitions.data(),
                     repetitions.data(), values.data());
  }
  writer->Close();
  EXPECT_TRUE(output->Close().ok());
  return file.ReadInSteps(50);
}

TestFile ParquetOf(const std::string& type) { return {FileFormat::kParquet, "v:" + type}; }

TEST(Parquet, ReadsTheListsAndMapsOfOldWriters) {
  const auto rows = [](const std::string& type, const NodePtr& item, ConvertedType::type meaning) {
    return ThroughParquet<parquet::Int32Type>(ParquetOf(type),
                                              GroupOf("V", Repetition::OPTIONAL, {item}, meaning),
                                              {1, 2}, {2, 2, 1, 0}, {0, 1, 0, 0});
  };
  const NodePtr a = IntNode("a", Repetition::REQUIRED);
  const NodePtr b = IntNode("b", Repetition::REQUIRED);
  EXPECT_EQ(rows("array<int>", IntNode("array", Repetition::REPEATED), ConvertedType::LIST),
            (Rows{"[1,2]", "[]", "NULL"}));
  EXPECT_EQ(rows("array<int>", GroupOf("bag", Repetition::REPEATED, {a}), ConvertedType::LIST),
            (Rows{"[1,2]", "[]", "NULL"}));
  for (const char* name : {"array", "V_tuple"}) {
    EXPECT_EQ(
        rows("array<struct<a:int>>", GroupOf(name, Repetition::REPEATED, {a}), ConvertedType::LIST),
        (Rows{"[(1),(2)]", "[]", "NULL"}));
  }
  EXPECT_EQ(rows("array<struct<b:bigint,c:int>>", GroupOf("item", Repetition::REPEATED, {a, b}),
                 ConvertedType::LIST),
            (Rows{"[(1,NULL),(2,NULL)]", "[]", "NULL"}));
  EXPECT_EQ(rows("map<int,string>", GroupOf("map", Repetition::REPEATED, {a, b}),
                 ConvertedType::MAP_KEY_VALUE),
            (Rows{"{1:1,2:2}", "{}", "NULL"}));
  EXPECT_EQ(ThroughParquet<parquet::Int32Type>(ParquetOf("array<int>"),
                                               IntNode("v", Repetition::REPEATED), {1, 2},
                                               {1, 1, 0}, {0, 1, 0}),
            (Rows{"[1,2]", "[]"}));
}

NodePtr LeafOf(parquet::Type::type physical, std::shared_ptr<const parquet::LogicalType> logical) {
  return parquet::schema::PrimitiveNode::Make("v", Repetition::REQUIRED, std::move(logical),
                                              physical);
}

TEST(Parquet, ReadsEveryEncodingOfDecimalsAndIntegers) {
  using parquet::LogicalType;
  using parquet::Type;
  const auto decimal = LogicalType::Decimal(9, 2);
  EXPECT_EQ(ThroughParquet<parquet::Int32Type>(ParquetOf("decimal(9,2)"),
                                               LeafOf(Type::INT32, decimal), {-150}),
            Rows{"-1.50"});
  EXPECT_EQ(ThroughParquet<parquet::Int64Type>(ParquetOf("decimal(3,1)"),
                                               LeafOf(Type::INT64, decimal), {155, 10000}),
            (Rows{"1.6", "NULL"}));
  const std::array<std::uint8_t, 2> bytes = {0xFF, 0x6A};
  EXPECT_EQ(ThroughParquet<parquet::ByteArrayType>(ParquetOf("decimal(20,4)"),
                                                   LeafOf(Type::BYTE_ARRAY, decimal),
                                                   {{2, bytes.data()}, {1, &bytes[1]}}),
            (Rows{"-1.5000", "1.0600"}));
  EXPECT_EQ(ThroughParquet<parquet::Int64Type>(
                ParquetOf("decimal(20,0)"), LeafOf(Type::INT64, LogicalType::Int(64, false)), {-1}),
            Rows{"18446744073709551615"});
  EXPECT_EQ(ThroughParquet<parquet::Int32Type>(ParquetOf("tinyint"), LeafOf(Type::INT32, nullptr),
                                               {-128, 128}),
            (Rows{"-128", "NULL"}));
  EXPECT_THAT(
      [] {
        ThroughParquet<parquet::Int32Type>(ParquetOf("timestamp"), LeafOf(Type::INT32, nullptr),
                                           {1});
      },
      FailsWith("column v: the file holds int, which cannot be read as timestamp"));
}

Rows OldAndFarTimes() {
  return {"0001-01-01 00:00:00.000000001", "1000-03-01 01:02:03", "1582-10-04 23:59:59",
          "1899-06-01 12:00:00",           "1988-07-01 12:00:00", "9999-12-31 23:59:59.999999999"};
}

TEST(Parquet, OnlyJavaStoresInt96AsAnInstantOfTheHybridCalendar) {
  // As Hive 2.3.9 in Shanghai stores OldAndFarTimes().
  std::vector<parquet::Int96> stored;
  for (const auto& [day, nanos] :
       std::vector<std::pair<std::uint32_t, std::uint64_t>>{{1721423, 57600000000001},
                                                            {2086367, 61323000000000},
                                                            {2299160, 57599000000000},
                                                            {2414807, 14400000000000},
                                                            {2447344, 10800000000000},
                                                            {5373484, 57599999999999}}) {
    stored.push_back(
        {{static_cast<std::uint32_t>(nanos), static_cast<std::uint32_t>(nanos >> 32), day}});
  }
  const auto rows = [&](const std::string& writer_name) {
    TestFile file = ParquetOf("timestamp");
    file.layout.timezone = "Asia/Shanghai";
    return ThroughParquet<parquet::Int96Type>(
        std::move(file), LeafOf(parquet::Type::INT96, nullptr), stored, {}, {}, writer_name);
  };
  EXPECT_EQ(rows("parquet-mr version 1.8.1"), OldAndFarTimes());
  EXPECT_EQ(rows("impala version 3.4.0")[4], "1988-07-01 03:00:00");
}

TEST(Parquet, AnInt64TimestampSaysWhetherItIsAnInstant) {
  using Unit = parquet::LogicalType::TimeUnit;
  const auto rows = [](bool is_instant, Unit::unit unit, const std::string& zone) {
    TestFile file = ParquetOf("timestamp");
    file.layout.timezone = zone;
    return ThroughParquet<parquet::Int64Type>(
        std::move(file),
        LeafOf(parquet::Type::INT64, parquet::LogicalType::Timestamp(is_instant, unit)), {-1});
  };
  EXPECT_EQ(rows(true, Unit::MILLIS, "Asia/Shanghai"), Rows{"1970-01-01 07:59:59.999"});
  EXPECT_EQ(rows(true, Unit::MICROS, "GMT+05:30"), Rows{"1970-01-01 05:29:59.999999"});
  EXPECT_EQ(rows(false, Unit::NANOS, "Asia/Shanghai"), Rows{"1969-12-31 23:59:59.999999999"});
}

TEST(Orc, ReadsUnnamedColumnsByPositionAndTimesAsJavaWroteThem) {
  // Java's writer made it in Shanghai, with the columns _col0 and _col1.
  TestFile file(FileFormat::kOrc, "day:date,time:timestamp,added:int");
  Rows expected;
  for (const std::string& time : OldAndFarTimes()) {
    expected.push_back(time.substr(0, 10).append("|").append(time).append("|NULL"));
  }
  EXPECT_EQ(file.Read(file.Sample("unit/formats/data/java_shanghai.orc")), expected);
}

TEST(Orc, RefusesTransactionalFiles) {
  TestFile file(FileFormat::kOrc, "id:int");
  const auto type = orc::Type::buildTypeFromString(
      "struct<operation:int,originalTransaction:bigint,bucket:int,rowId:bigint,"
      "currentTransaction:bigint,row:struct<id:int>>");
  const auto output = orc::writeLocalFile(file.files.MachinePath(file.path));
  orc::createWriter(*type, output.get(), {})->close();
  EXPECT_THAT([&] { file.ReadInSteps(1000); }, FailsWith("(ACID)"));
}

TEST(ColumnarFiles, MatchColumnsByNameUnlessToldOtherwise) {
  for (const auto& [format, by_position] :
       {std::pair(FileFormat::kParquet, "parquet.column.index.access"),
        std::pair(FileFormat::kOrc, "orc.force.positional.evolution")}) {
    TestFile file(format,
                  "renamed:string,home:struct<zip:string>,id:double,grid:map<string,array<float>>");
    const std::string bytes = file.Sample("hive-cases/written-by-hive/" +
                                          std::string(FormatName(format)) + "_complex/000000_0");
    EXPECT_EQ(file.Read(bytes)[0], "NULL|(5)|1.0|{1:[0.5,2.5]}");
    file.layout.columns = SchemaOf("renamed:string,labels:array<string>");
    file.layout.properties[by_position] = "true";
    EXPECT_EQ(file.Read(bytes)[0], "1|[a,b]");
  }
}

}  // namespace
}  // namespace forage
