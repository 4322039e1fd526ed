#include "hive2/hive2_rows.h"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "types/column_builder.h"
#include "types/value_parse.h"

namespace forage {
namespace {

HiveType TypeOfResultColumn(const thrift::Value& description) {
  using enum TypeKind;
  // By TTypeId.
  static const std::map<std::int64_t, TypeKind> kinds = {
      {0, kBoolean}, {1, kTinyInt},   {2, kSmallInt}, {3, kInt},      {4, kBigInt}, {5, kFloat},
      {6, kDouble},  {8, kTimestamp}, {9, kBinary},   {15, kDecimal}, {17, kDate}};
  const std::vector<thrift::Value>& entries = description[1].items;
  if (entries.empty() || !entries.front()[1]) return {kString};
  const thrift::Value& primitive = entries.front()[1];
  const auto kind = kinds.find(primitive[1].number);
  if (kind == kinds.end()) return {kString};
  if (kind->second != kDecimal) return {kind->second};

  std::map<std::string, std::int64_t> qualifiers;
  const std::vector<thrift::Value>& pairs = primitive[2][1].items;
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
    qualifiers[pairs[i].text] = pairs[i + 1][1].number;
  }
  const std::int64_t precision = qualifiers["precision"];
  const std::int64_t scale = qualifiers["scale"];
  if (precision < 1 || precision > kDecimalPrecisionMax || scale < 0 || scale > precision) {
    return {kString};
  }
  return HiveType::Decimal(static_cast<int>(precision), static_cast<int>(scale));
}

bool IsNestedOnServer(const thrift::Value& description) {
  constexpr int kArrayId = 10;
  constexpr int kUserDefinedId = 14;
  const std::vector<thrift::Value>& entries = description[1].items;
  if (entries.empty() || !entries.front()[1]) return true;
  const std::int64_t id = entries.front()[1][1].number;
  return id >= kArrayId && id <= kUserDefinedId;
}

// False if the value is not of the column's type.
bool AppendResultValue(const thrift::Value& value, ColumnBuilder& column) {
  if (value.type == thrift::Type::kString) return AppendParsed(value.text, column);
  const bool is_floating = value.type == thrift::Type::kDouble;
  if (is_floating != column.type().IsFloating()) return false;
  switch (column.type().kind) {
    case TypeKind::kBoolean:
      column.AppendBoolean(value.number != 0);
      return true;
    case TypeKind::kTinyInt:
      column.Append(static_cast<std::int8_t>(value.number));
      return true;
    case TypeKind::kSmallInt:
      column.Append(static_cast<std::int16_t>(value.number));
      return true;
    case TypeKind::kInt:
      column.Append(static_cast<std::int32_t>(value.number));
      return true;
    case TypeKind::kBigInt:
    case TypeKind::kDouble:  // Its bits.
      column.Append(value.number);
      return true;
    case TypeKind::kFloat:
      column.Append(static_cast<float>(std::bit_cast<double>(value.number)));
      return true;
    default:
      return false;
  }
}

// The server leaves out the bitmap's last bytes when they are zero.
bool IsNullInResult(std::string_view nulls, std::size_t row) {
  return row / 8 < nulls.size() && (nulls[row / 8] >> (row % 8) & 1) != 0;
}

}  // namespace

Schema SchemaOfResult(const thrift::Value& answer) {
  Schema schema;
  for (const thrift::Value& column : answer[2][1].items) {
    schema.push_back({column[1].text, TypeOfResultColumn(column[2]),
                      std::string(IsNestedOnServer(column[2]) ? kNestedColumnComment : "")});
  }
  return schema;
}

Batch BatchOfRowSet(const Schema& schema, const thrift::Value& row_set) {
  if (!row_set[2].items.empty() || !row_set[4].text.empty()) {
    throw Error({.cause = "the server sends its rows in a form that forage cannot read",
                 .fix = "SET hive.server2.thrift.resultset.serialize.in.tasks=false"});
  }
  const std::vector<thrift::Value>& columns = row_set[3].items;
  const auto values_of = [&](std::size_t index) -> const thrift::Value& {
    const thrift::Value& column = columns[index];
    return column.items.empty() ? column : column.items.front();  // A union of one kind's values.
  };
  const std::size_t row_count = columns.empty() ? 0 : values_of(0)[1].items.size();
  if (row_count == 0) return nullptr;
  BatchBuilder batch(schema);
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (columns.size() != schema.size() || values_of(i)[1].items.size() != row_count) {
      throw Error({.cause = "the server's rows do not fit the columns that it announced"});
    }
    const std::vector<thrift::Value>& values = values_of(i)[1].items;
    const std::string& nulls = values_of(i)[2].text;
    for (std::size_t row = 0; row < row_count; ++row) {
      if (IsNullInResult(nulls, row)) {
        batch.columns()[i].AppendNull();
      } else if (!AppendResultValue(values[row], batch.columns()[i])) {
        throw Error({.place = "column " + Printable(schema[i].name),
                     .cause = fmt::format("forage's {} cannot hold {}", schema[i].type.ToString(),
                                          Quoted(values[row].text)),
                     .fix = "CAST the column to STRING"});
      }
    }
  }
  return batch.Finish(static_cast<std::int64_t>(row_count));
}

}  // namespace forage
