#include "java/message.h"

#include <arrow/array/data.h>
#include <gtest/gtest.h>

#include <random>

#include "support/errors.h"
#include "support/fuzz_rounds.h"
#include "support/shown_rows.h"

namespace forage::java {
namespace {

const HiveType& RowType() {
  static const HiveType type = ParseHiveType(
      "struct<b:boolean,t:tinyint,h:smallint,i:int,l:bigint,d:decimal(38,2),s:varchar(9),y:binary,"
      "n:array<map<string,struct<x:date,z:array<int>>>>>");
  return type;
}

void AppendRandom(ColumnBuilder& column, std::mt19937& random, bool may_be_null = true) {
  const HiveType& type = column.type();
  if (may_be_null && random() % 4 == 0) return column.AppendNull();
  if (type.IsNested()) {
    for (auto count = type.kind == TypeKind::kStruct ? 1 : random() % 3; count > 0; --count) {
      for (ColumnBuilder& child : column.children())
        AppendRandom(child, random, type.kind != TypeKind::kMap);
    }
    return column.EndValue();
  }
  if (type.kind == TypeKind::kBoolean) return column.AppendBoolean(random() % 2 == 0);
  const auto number = static_cast<std::int32_t>(random() % 20000) - 10000;
  switch (FixedWidthOf(type.kind)) {
    case 1:
      return column.Append(static_cast<std::int8_t>(number));
    case 2:
      return column.Append(static_cast<std::int16_t>(number));
    case 4:
      return column.Append(number);
    case 8:
      return column.Append(std::int64_t{number} << 40);
    case 16:
      return column.Append(Int128{number} << 100);
    default:
      return column.AppendBytes(number % 3 == 0 ? "" : "湖" + std::to_string(number));
  }
}

Rows Shown(const arrow::ArrayData& values, std::int64_t begin, std::int64_t end) {
  Rows rows;
  for (; begin < end; ++begin) rows.push_back(ShownValue(ColumnView(RowType(), values), begin));
  return rows;
}

MessageReader ReaderOf(std::string_view bytes) {
  ByteBuffer buffer;
  buffer.Append(bytes);
  return MessageReader(std::move(buffer));
}

Rows ReadRows(std::string_view bytes) {
  ColumnBuilder column(RowType());
  ReaderOf(bytes).ReadColumn(column);
  const auto values = column.Finish();
  return Shown(*values, 0, values->length);
}

TEST(JavaMessage, KeepsAnySliceOfAColumnAndRefusesDamage) {
  std::mt19937 random(20);
  for (int round = 0; round < FuzzRounds(200); ++round) {
    ColumnBuilder column(RowType());
    const auto size = static_cast<std::int64_t>(random() % 12);
    for (std::int64_t row = 0; row < size; ++row) AppendRandom(column, random);
    const auto values = column.Finish();
    const auto begin = static_cast<std::int64_t>(random() % (size + 1));
    MessageWriter writer;
    writer.WriteColumn(ColumnView(RowType(), *values), begin, size);
    std::string bytes(writer.bytes());
    ASSERT_EQ(ReadRows(bytes), Shown(*values, begin, size));

    EXPECT_THAT([&] { ReadRows(bytes.substr(0, random() % bytes.size())); }, FailsWith("damaged"));
    bytes[random() % bytes.size()] ^= static_cast<char>(1 << random() % 8);
    try {
      ColumnBuilder damaged(RowType());
      ReaderOf(bytes).ReadColumn(damaged);
      EXPECT_EQ(damaged.size(), size - begin);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("damaged"));
    }
  }
}

TEST(JavaMessage, KeepsTypesAndTexts) {
  MessageWriter writer;
  writer.WriteType(RowType());
  writer.WriteText("湖北");
  MessageReader reader = ReaderOf(writer.bytes());
  EXPECT_EQ(reader.ReadType(), RowType());
  EXPECT_EQ(reader.ReadText(), "湖北");
  EXPECT_THAT([&] { reader.ReadInt(); }, FailsWith("damaged"));
}

}  // namespace
}  // namespace forage::java
