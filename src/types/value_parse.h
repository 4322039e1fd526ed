#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "types/calendar.h"
#include "types/column_builder.h"

// Text as Hive's text tables read it. Each parser gives nothing where Hive gives NULL.
namespace forage {

constexpr Int128 PowerOfTen(int exponent) {
  Int128 power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

// A sign and digits. A fraction is dropped.
std::optional<std::int64_t> ParseBigInt(std::string_view text);
// Java's Double.parseDouble().
std::optional<double> ParseDouble(std::string_view text);
std::optional<float> ParseFloat(std::string_view text);
// The unscaled value, rounded half up to `scale`.
std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale);
// yyyy-[m]m-[d]d. As in Java, a day past the month's end runs on into the next month.
std::optional<std::int32_t> ParseDate(std::string_view text);
// yyyy-[m]m-[d]d hh:mm:ss[.fffffffff]
std::optional<Timestamp> ParseTimestamp(std::string_view text);

// Appends the value of `text` to a column that is not nested, or appends nothing and returns
// false. Text is cut to a char's or varchar's length; binary takes the bytes as they are.
bool AppendParsed(std::string_view text, ColumnBuilder& column);

}  // namespace forage
