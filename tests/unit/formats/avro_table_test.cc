#include <fmt/format.h>

#include <random>

#include "formats/avro/avro_blocks.h"
#include "formats/avro/avro_format.h"
#include "formats/avro/avro_types.h"
#include "formats/reading.h"
#include "types/column_builder.h"
#include "types/value_parse.h"

namespace forage::avro {
namespace {

using testing::ElementsAre;

std::string RecordOf(const std::string& fields) {
  return R"({"type": "record", "name": "r", "fields": [)" + fields + "]}";
}

void AppendRandomValue(std::mt19937_64& random, ColumnBuilder& column) {
  const TypeKind kind = column.type().kind;
  const std::int64_t number = static_cast<std::int64_t>(random()) >> random() % 64;
  // Odd years avoid the days that 1582 lacks.
  const std::int32_t day =
      DaysFromCivil({1 + 2 * static_cast<int>(random() % 5000), 1 + static_cast<int>(random() % 12),
                     1 + static_cast<int>(random() % 28)});
  if (random() % 5 == 0) return column.AppendNull();
  if (kind == TypeKind::kDate) return column.Append(day);
  if (kind == TypeKind::kTimestamp)
    return column.Append(Timestamp{day * kSecondsPerDay + 5, 7'000'000}.ToNanos());
  if (kind == TypeKind::kDecimal) return column.Append(Int128{number} * (number >> random() % 64));
  if (kind == TypeKind::kBoolean) return column.AppendBoolean(number < 0);
  if (!column.type().IsNested()) {
    ASSERT_TRUE(AppendParsed(std::to_string(number), column));
    return;
  }
  const std::uint64_t items = kind == TypeKind::kStruct ? 1 : random() % 4;
  for (std::uint64_t item = 0; item < items; ++item) {
    if (kind == TypeKind::kMap) column.children()[0].AppendBytes(std::to_string(item));
    for (std::size_t i = kind == TypeKind::kMap ? 1 : 0; i < column.children().size(); ++i)
      AppendRandomValue(random, column.children()[i]);
  }
  column.EndValue();
}

class AvroFile : public testing::TestWithParam<const char*> {
 protected:
  // Each batch ends a block.
  Rows Write(unsigned seed, int batches) {
    const Schema& columns = file.layout.columns;
    std::mt19937_64 random(seed);
    file.files.Remove(file.path);
    const auto writer =
        kAvroSpec.columnar->new_writer({file.files, file.path}, columns,
                                       {{kSchemaLiteralProperty, SchemaJsonOf(columns, {})},
                                        {kOutputCodecProperty, GetParam()},
                                        {"writer.time.zone", "Asia/Shanghai"}});
    Rows rows;
    for (int i = 0; i < batches; ++i) {
      BatchBuilder builder(columns);
      const auto count = static_cast<std::int64_t>(random() % 6);
      for (ColumnBuilder& column : builder.columns()) {
        while (column.size() < count) AppendRandomValue(random, column);
      }
      const Batch batch = builder.Finish(count);
      writer->Write(*batch);
      AddShownRows(columns, *batch, rows);
    }
    writer->Close();
    return rows;
  }

  TestFile file{FileFormat::kAvro,
                "n:bigint,f:float,d:double,m:decimal(38,5),b:boolean,s:string,v:varchar(30),"
                "bin:binary,day:date,ts:timestamp,nest:map<string,array<struct<a:string,t:date>>>"};
};

TEST_P(AvroFile, RandomRowsReadBackInAnyRanges) {
  for (int round = 0; round < FuzzRounds(2); ++round) {
    const Rows rows = Write(round, 12);
    for (const std::int64_t step : {15, 16, 700, 1 << 20}) EXPECT_EQ(file.ReadInSteps(step), rows);
  }
}

TEST_P(AvroFile, DamageGivesValidRowsOrAnErrorThatNamesTheFile) {
  Write(1, 4);
  const std::string whole = file.files.ReadAll(file.path);
  std::mt19937 random(3);
  int refused = 0;
  for (int round = 0; round < FuzzRounds(150); ++round) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    if (round % 4 == 0) bytes.resize(random() % bytes.size());
    try {
      file.Read(bytes);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("/rows"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

INSTANTIATE_TEST_SUITE_P(Codecs, AvroFile, testing::Values("null", "deflate", "snappy"));

TEST(AvroResolution, AReadersSchemaSuppliesDefaultsAndSymbols) {
  ContainerWriter written(
      RecordOf(R"({"name": "e", "type": {"type": "enum", "name": "e", "symbols": ["A", "B"]}})"),
      {});
  for (const int symbol : {0, 1}) {
    written.record().Long(symbol);
    written.EndRecord();
  }
  const std::string bytes = written.Finish();
  const std::string others = R"(
      {"name": "m", "default": "\u00FF\u0085",
       "type": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}},
      {"name": "p", "default": {"x": [1, 2]}, "type": [{"type": "record", "name": "p", "fields": [
        {"name": "x", "type": {"type": "array", "items": "long"}},
        {"name": "y", "type": "double", "default": "NaN"}]}, "null"]},
      {"name": "unchecked", "type": "string", "default": null})";
  const auto read = [&](const std::string& more) {
    const std::string schema = RecordOf(
        others + R"(, {"name": "e", "type": {"type": "enum", "name": "e", "symbols": ["A"])" +
        more + "}}");
    TestFile file(FileFormat::kAvro, "e:string", {{kSchemaLiteralProperty, schema}});
    file.layout.columns = ColumnsOf(*ParseSchema(schema), Mapping::kHive);
    return file.Read(bytes);
  };
  EXPECT_THAT(read(R"(, "default": "A")"),
              ElementsAre("-1.23|([1,2],NaN)|NULL|A", "-1.23|([1,2],NaN)|NULL|A"));
  EXPECT_THAT([&] { read(""); },
              FailsWith("row 2, column e: the table's enum lacks the symbol 'B'"));
}

TEST(AvroSchema, NamesAreFoundInTheirNamespaces) {
  const NodePtr schema = ParseSchema(R"({"type": "record", "name": "a.r", "fields": [
      {"name": "one", "type": {"type": "fixed", "name": "t", "size": 1}},
      {"name": "two", "type": {"type": "enum", "name": "t", "namespace": "b", "symbols": []}},
      {"name": "near", "type": "t"}, {"name": "far", "type": "b.t"}]})");
  EXPECT_EQ(schema->fields[2].type->kind, Kind::kFixed);
  EXPECT_EQ(schema->fields[3].type->kind, Kind::kEnum);
}

// Each record t1 … holds the one before it twice.
std::string DoublingFields(const std::string& first, int levels) {
  std::string fields = R"({"name": "f0", "type": {"name": "t0", )" + first + "}}";
  for (int i = 1; i <= levels; ++i) {
    fields += fmt::format(R"(, {{"name": "f{0}", "type": {{"type": "record", "name": "t{0}",
        "fields": [{{"name": "x", "type": "t{1}"}}, {{"name": "y", "type": {{"type": "t{1}"}}}}]}}}})",
                          i, i - 1);
  }
  return fields;
}

TEST(AvroSchema, ValuesOfNoBytesAreSkippedAtOnce) {
  const std::string fields = DoublingFields(R"("type": "fixed", "size": 0)", 17);
  ContainerWriter written(RecordOf(fields + R"(, {"name": "id", "type": "int"})"), {});
  for (int i = 0; i < 20'000; ++i) {
    written.record().Long(i);
    written.EndRecord();
  }
  EXPECT_EQ(TestFile(FileFormat::kAvro, "id:int").Read(written.Finish()).back(), "19999");
}

TEST(AvroSchema, SymbolsCountTowardsTheLimit) {
  const std::string fields =
      DoublingFields(R"("type": "enum", "symbols": ["A", "B", "C", "D", "E", "F"])", 17);
  EXPECT_THAT([&] { ParseSchema(RecordOf(fields)); }, FailsWith("over a million"));
}

TEST(AvroSchema, NamedTypesCannotNestWithoutLimit) {
  std::string fields = R"({"name": "f0", "type": {"type": "fixed", "name": "t0", "size": 1}})";
  for (int i = 1; i < 500; ++i) {
    fields += fmt::format(R"(, {{"name": "f{0}", "type": {{"type": "record", "name": "t{0}",
                             "fields": [{{"name": "x", "type": "t{1}"}}]}}}})",
                          i, i - 1);
  }
  EXPECT_THAT([&] { ParseSchema(RecordOf(fields)); }, FailsWith("too deeply"));
}

}  // namespace
}  // namespace forage::avro
