#pragma once

#include <random>
#include <string>

#include "base/text.h"
#include "types/column_builder.h"
#include "types/stream.h"
#include "types/value_parse.h"

namespace forage {

// "a int; b string".
inline Schema SchemaOf(const std::string& columns) {
  Schema schema;
  for (const std::string& column : Split(columns, ';')) {
    const std::string_view text = Trim(column);
    const std::size_t space = text.find(' ');
    schema.push_back({std::string(text.substr(0, space)), ParseHiveType(text.substr(space))});
  }
  return schema;
}

// Values of every size that their type holds, with NULLs among them.
class RandomRows {
 public:
  explicit RandomRows(int seed, int fraction_digits = 9)
      : random_(seed), fraction_unit_(static_cast<int>(PowerOfTen(9 - fraction_digits))) {}

  Batch Make(const Schema& schema, std::int64_t row_count) {
    BatchBuilder builder(schema);
    for (ColumnBuilder& column : builder.columns()) {
      while (column.size() < row_count) AppendValue(column);
    }
    return builder.Finish(row_count);
  }

 private:
  std::int64_t Below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  Int128 Digits(int most) {
    Int128 value = 0;
    for (std::int64_t count = Below(most + 1); count > 0; --count) value = value * 10 + Below(10);
    return Below(2) == 0 ? value : -value;
  }

  std::string Text() {
    const std::vector<std::string> pieces = {"a", "Z", "7", " ", "中", "😀", ","};
    std::string text;
    for (std::int64_t count = Below(16); count > 0; --count)
      text += pieces[Below(std::ssize(pieces))];
    return text;
  }

  void AppendMembers(ColumnBuilder& column) {
    const TypeKind kind = column.type().kind;
    for (std::int64_t count = kind == TypeKind::kStruct ? 1 : Below(5); count > 0; --count) {
      for (ColumnBuilder& child : column.children()) {
        AppendValue(child, kind != TypeKind::kMap || &child != column.children().data());
      }
    }
    column.EndValue();
  }

  void AppendValue(ColumnBuilder& column, bool may_be_null = true) {
    const HiveType& type = column.type();
    if (may_be_null && Below(8) == 0) return column.AppendNull();
    if (type.IsNested()) return AppendMembers(column);
    const std::int64_t days = DaysFromCivil({1, 1, 1}) + Below(3'652'059);
    const auto bits = static_cast<std::int64_t>(random_()) >> Below(64);
    switch (type.kind) {
      case TypeKind::kBoolean:
        return column.AppendBoolean(bits < 0);
      case TypeKind::kTinyInt:
        return column.Append(static_cast<std::int8_t>(bits));
      case TypeKind::kSmallInt:
        return column.Append(static_cast<std::int16_t>(bits));
      case TypeKind::kInt:
        return column.Append(static_cast<std::int32_t>(bits));
      case TypeKind::kBigInt:
        return column.Append(bits);
      case TypeKind::kFloat:
        return column.Append(static_cast<float>(bits) / 1000);
      case TypeKind::kDouble:
        return column.Append(static_cast<double>(bits) / 1000);
      case TypeKind::kDecimal:
        return column.Append(Digits(type.precision));
      case TypeKind::kDate:
        return column.Append(static_cast<std::int32_t>(days));
      case TypeKind::kTimestamp: {
        const auto nanos =
            static_cast<int>(Below(kNanosPerSecond)) / fraction_unit_ * fraction_unit_;
        return column.Append(
            Timestamp{days * kSecondsPerDay + Below(kSecondsPerDay), nanos}.ToNanos());
      }
      default:
        AppendParsed(Text(), column);
    }
  }

  std::mt19937_64 random_;
  int fraction_unit_;
};

inline const char* const kScalarColumns =
    "bo boolean; ti tinyint; sm smallint; i int; bi bigint; f float; d double; d4 decimal(4,1);"
    "d9 decimal(9,0); d18 decimal(18,6); d38 decimal(38,10); s string; vc varchar(5); ch char(4);"
    "bin binary; dt date; ts timestamp";

}  // namespace forage
