#include "types/exact_conversion.h"

#include <arrow/array/data.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "types/column_builder.h"
#include "types/stream.h"
#include "types/value_format.h"
#include "types/value_parse.h"
#include "types/whole_number.h"

namespace forage {
namespace {

bool HoldsBytes(const HiveType& type) { return type.IsText() || type.kind == TypeKind::kBinary; }
bool HoldsNumbers(const HiveType& type) {
  return type.IsNumeric() || type.kind == TypeKind::kBoolean;
}
bool HoldsTimes(const HiveType& type) {
  return type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp;
}

// The shortest digits that give the number back, with no exponent.
template <typename Floating>
std::string PositionalText(Floating value) {
  std::array<char, 512> text;
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr};
}

bool AppendNeutral(const std::string& text, ColumnBuilder& column) {
  const TypeKind kind = column.type().kind;
  if (kind == TypeKind::kBoolean) return AppendParsed(text == "1" ? "true" : "false", column);
  const bool lacks_time = kind == TypeKind::kTimestamp && text.find(' ') == std::string::npos;
  return AppendParsed(lacks_time ? text + " 00:00:00" : text, column);
}

// The commonest conversion, which needs no check.
template <typename Wide>
std::shared_ptr<arrow::ArrayData> WidenIntegers(const ColumnView& from, std::int64_t rows,
                                                const HiveType& to) {
  ColumnBuilder builder(to);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (from.IsNull(row)) {
      builder.AppendNull();
    } else {
      builder.Append(static_cast<Wide>(IntegerAt(from, row)));
    }
  }
  return builder.Finish();
}

}  // namespace

std::string NeutralText(const ColumnView& column, std::int64_t row, const HiveType& other_type) {
  if (column.kind() == TypeKind::kBoolean) return column.Boolean(row) ? "1" : "0";
  if (column.kind() == TypeKind::kFloat) return PositionalText(column.Value<float>(row));
  if (column.kind() == TypeKind::kDouble) return PositionalText(column.Value<double>(row));
  std::string text = ScalarText(column, row);
  if (other_type.kind == TypeKind::kBoolean && (text == "true" || text == "false")) {
    return text == "true" ? "1" : "0";
  }
  const std::size_t point = text.find('.');
  if (point != std::string::npos &&
      text.find_first_not_of("0123456789", point + 1) == std::string::npos) {
    text = WithoutTrailingZeros(text);
  }
  if (text.ends_with(" 00:00:00")) text.resize(text.size() - 9);
  return text;
}

bool MayConvert(const HiveType& from, const HiveType& to) {
  if (from.IsNested() || to.IsNested()) return from == to;
  return HoldsBytes(from) || HoldsBytes(to) || (HoldsNumbers(from) && HoldsNumbers(to)) ||
         (HoldsTimes(from) && HoldsTimes(to));
}

// Converts through text, then reads the result back: what does not read the same was changed.
std::shared_ptr<arrow::ArrayData> ConvertExactly(const ColumnView& from, std::int64_t rows,
                                                 const Column& to, std::int64_t first_row) {
  if (from.type().IsInteger() && from.kind() < to.type.kind) {
    if (to.type.kind == TypeKind::kInt) return WidenIntegers<std::int32_t>(from, rows, to.type);
    if (to.type.kind == TypeKind::kBigInt) return WidenIntegers<std::int64_t>(from, rows, to.type);
  }
  const bool keeps_spelling = HoldsBytes(to.type);
  const auto text_of = [&](const ColumnView& column, std::int64_t row) {
    return keeps_spelling ? ScalarText(column, row) : NeutralText(column, row, to.type);
  };
  ColumnBuilder builder(to.type);
  std::vector<std::string> texts(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (!from.IsNull(row)) texts[row] = text_of(from, row);
    const bool is_appended =
        !from.IsNull(row) && (!to.type.IsText() || IsValidUtf8(texts[row])) &&
        (keeps_spelling ? AppendParsed(texts[row], builder) : AppendNeutral(texts[row], builder));
    if (!is_appended) builder.AppendNull();
  }
  std::shared_ptr<arrow::ArrayData> array = builder.Finish();
  const ColumnView converted(to.type, *array);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (from.IsNull(row) || (!converted.IsNull(row) && text_of(converted, row) == texts[row]))
      continue;
    throw Error({.place = RowPlace(first_row + row, to.name),
                 .cause = fmt::format("the column's type {} cannot hold the value {} exactly",
                                      to.type.ToString(), Quoted(ScalarText(from, row))),
                 .fix = "widen the column, or convert the value in the source's query"});
  }
  return array;
}

}  // namespace forage
