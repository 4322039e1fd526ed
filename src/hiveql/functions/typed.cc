#include "hiveql/functions/typed.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/read/text_repair.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "types/column_view.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage::hiveql {
namespace {

// In the order of TypeKind.
constexpr auto kDuckDbScalarTypes = std::to_array<std::string_view>(
    {"BOOLEAN", "BOOLEAN", "TINYINT", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL",
     "VARCHAR", "VARCHAR", "VARCHAR", "BLOB", "DATE", "HUGEINT", "INTEGER", "HUGEINT"});

// Always with a cast: DuckDB reads a bare number after ORDER BY as a column's position.
Typed SpelledLiteral(const std::string& text, const HiveType& type) {
  return {.sql = fmt::format("'{}'::{}", text, DuckDbTypeName(type)),
          .type = type,
          .constant = Constant{text}};
}

Error BadLiteral(std::string_view text, std::string_view what) {
  return Error({.cause = fmt::format("{} is not {}", Quoted(text), what)});
}

// DuckDB's parser stops at a NUL, and rewrites Unicode's spaces.
bool MayGoInQuotes(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return true;
  constexpr auto kUnsafeStarts = std::to_array<std::string_view>(
      {{"\0", 1}, "\xC2\xA0", "\xE2\x80", "\xE2\x81", "\xE3\x80\x80", "\xEF\xBB\xBF"});
  const auto holds = [&](std::string_view bytes) { return text.find(bytes) != std::string::npos; };
  return std::ranges::none_of(kUnsafeStarts, holds) && IsValidUtf8(text);
}

std::optional<Typed> IntegerLiteralOf(std::string_view digits, TypeKind kind) {
  const auto value = ParseInteger(digits);
  if (!value) return std::nullopt;
  const std::int64_t beyond_sign = *value >> (FixedWidthOf(kind) * 8 - 1);
  if (beyond_sign != 0 && beyond_sign != -1) return std::nullopt;
  return SpelledLiteral(std::to_string(*value), {kind});
}

// Its type is the narrowest that holds it, so 4.50 is a decimal(2,1).
std::optional<Typed> DecimalLiteralOf(std::string_view digits) {
  int scale = kDecimalPrecisionMax;
  if (digits.find('e') == std::string_view::npos) {
    const std::size_t point = std::min(digits.find('.'), digits.size() - 1);
    scale = static_cast<int>(std::min<std::size_t>(scale, digits.size() - point - 1));
  }
  std::optional<Int128> unscaled;
  while (!(unscaled = ParseDecimal(digits, kDecimalPrecisionMax, scale))) {
    if (--scale < 0) return std::nullopt;
  }
  for (; scale > 0 && *unscaled % 10 == 0; --scale) *unscaled /= 10;
  int precision = 1;
  for (Int128 rest = *unscaled / 10; rest != 0; rest /= 10) ++precision;
  std::array<char, kScalarTextMaxBytes> text;
  return SpelledLiteral({text.data(), WriteDecimal(*unscaled, scale, text.data())},
                        HiveType::Decimal(std::max(precision, scale), scale));
}

std::optional<Typed> DoubleLiteralOf(std::string_view digits) {
  const auto value = ParseDouble(digits);
  if (!value) return std::nullopt;
  return SpelledLiteral(fmt::format("{}", *value), {TypeKind::kDouble});
}

std::optional<Typed> FindNumberLiteral(std::string_view text) {
  const std::string_view before_suffix = text.substr(0, text.size() - 1);
  if (text.ends_with("bd")) {
    return DecimalLiteralOf(text.substr(0, text.size() - 2))
        .value_or(NullLiteral(HiveType::Decimal(1, 0)));
  }
  if (text.ends_with('l')) return IntegerLiteralOf(before_suffix, TypeKind::kBigInt);
  if (text.ends_with('s')) return IntegerLiteralOf(before_suffix, TypeKind::kSmallInt);
  if (text.ends_with('y')) return IntegerLiteralOf(before_suffix, TypeKind::kTinyInt);
  if (text.find_first_of("de") != std::string_view::npos) return DoubleLiteralOf(text);
  if (auto literal = IntegerLiteralOf(text, TypeKind::kInt)) return literal;
  if (auto literal = IntegerLiteralOf(text, TypeKind::kBigInt)) return literal;
  if (auto literal = DecimalLiteralOf(text)) return literal;
  return DoubleLiteralOf(text);
}

}  // namespace

std::string DuckDbTypeName(const HiveType& type) {
  if (type.kind == TypeKind::kDecimal) {
    return fmt::format("DECIMAL({},{})", type.precision, type.scale);
  }
  if (!type.IsNested()) return std::string(kDuckDbScalarTypes.at(static_cast<int>(type.kind)));
  if (type.kind == TypeKind::kArray) return DuckDbTypeName(type.children[0]) + "[]";
  std::vector<std::string> fields;
  fields.reserve(type.children.size());
  for (const HiveType& child : type.children) {
    fields.push_back(DuckDbFieldName(fields.size()) + ' ' + DuckDbTypeName(child));
  }
  return fmt::format("STRUCT({}){}", Join(fields, ", "), type.kind == TypeKind::kMap ? "[]" : "");
}

std::string DuckDbFieldName(std::size_t index) { return fmt::format("f{}", index); }

std::string QuoteIdentifier(std::string_view name) {
  return '"' + ReplaceAll(name, "\"", "\"\"") + '"';
}

std::string QuoteString(std::string_view text) {
  if (MayGoInQuotes(text)) return '\'' + ReplaceAll(text, "'", "''") + '\'';
  std::string hex;
  TextRepair repair(nullptr);
  for (const unsigned char byte : repair.AsUtf8(text)) hex += fmt::format("{:02x}", byte);
  return fmt::format("decode(unhex('{}'))", hex);
}

Typed NullLiteral(const HiveType& type) {
  return {
      .sql = "NULL::" + DuckDbTypeName(type), .type = type, .constant = Constant{.is_null = true}};
}

Typed BooleanLiteral(bool value) {
  return SpelledLiteral(value ? "true" : "false", {TypeKind::kBoolean});
}

Typed StringLiteral(std::string_view value) {
  return {.sql = QuoteString(value) + "::VARCHAR",
          .type = {TypeKind::kString},
          .constant = Constant{std::string(value)}};
}

Typed NumberLiteral(std::string_view text) {
  if (auto literal = FindNumberLiteral(ToLower(text))) return *std::move(literal);
  throw BadLiteral(text, "a number that its type can hold");
}

Typed DateLiteral(std::string_view text) {
  const auto days = ParseDate(text);
  if (!days) throw BadLiteral(text, "a date such as '2021-03-15'");
  std::array<char, kScalarTextMaxBytes> spelled;
  Typed date =
      SpelledLiteral({spelled.data(), WriteDate(*days, spelled.data())}, {TypeKind::kDate});
  if (CivilFromDays(*days).year < 1) date.sql = fmt::format("make_date({})", *days);
  return date;
}

Typed TimestampLiteral(std::string_view text) {
  const bool has_time = Trim(text).find(' ') != std::string_view::npos;
  const auto time = ParseTimestamp(fmt::format("{}{}", Trim(text), has_time ? "" : " 00:00:00"));
  if (!time) throw BadLiteral(text, "a timestamp such as '2021-03-15 09:20:00'");
  std::array<char, kScalarTextMaxBytes> spelled;
  return {.sql = fmt::format("'{}'::HUGEINT", time->ToNanos()),
          .type = {TypeKind::kTimestamp},
          .constant = Constant{{spelled.data(), WriteTimestamp(*time, spelled.data())}}};
}

Typed Interval(const Typed& amount, IntervalUnit unit) {
  using enum IntervalUnit;
  const bool counts_months = unit == kYear || unit == kMonth || unit == kYearToMonth;
  return CallNative("interval",
                    {amount.type.IsInteger() ? amount : Cast(amount, {TypeKind::kString}),
                     NumberLiteral(std::to_string(static_cast<int>(unit)))},
                    {counts_months ? TypeKind::kIntervalYearMonth : TypeKind::kIntervalDayTime});
}

}  // namespace forage::hiveql
