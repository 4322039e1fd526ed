#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "types/hive_type.h"

// Hive's values as DuckDB SQL. What is wrong throws an Error with no place, for the caller to add.
namespace forage::hiveql {

// A literal's value. Numbers are in plain digits, booleans "true" or "false".
struct Constant {
  std::string text;
  bool is_null = false;
};

// An expression. A column is just {.sql = its quoted name, .type = its type}.
struct Typed {
  std::string sql;  // Needs no parentheses around it. Its DuckDB type is DuckDbTypeName(type).
  HiveType type;
  std::optional<Constant> constant;
  bool deterministic = true;
};

// Timestamps and day-time intervals are HUGEINT nanoseconds, maps are lists of pairs, and a
// struct's fields are named by position, so only the calls in this folder should look inside one.
// Comparing, sorting and grouping them in plain SQL keeps Hive's meaning.
std::string DuckDbTypeName(const HiveType& type);
std::string DuckDbFieldName(std::size_t index);

std::string QuoteIdentifier(std::string_view name);
// Any bytes, also NUL. What is not UTF-8 becomes U+FFFD.
std::string QuoteString(std::string_view text);

Typed NullLiteral(const HiveType& type = {});
Typed BooleanLiteral(bool value);
// `value` has its escapes undone.
Typed StringLiteral(std::string_view value);
// As written, with any suffix: 7, -7, 7L, 7S, 7Y, 1.5, 1.5BD, 1.5D, 1e3.
Typed NumberLiteral(std::string_view text);
Typed DateLiteral(std::string_view text);
Typed TimestampLiteral(std::string_view text);

enum class IntervalUnit {
  kYear,
  kMonth,
  kDay,
  kHour,
  kMinute,
  kSecond,
  kYearToMonth,
  kDayToSecond
};

// INTERVAL '2' HOUR, INTERVAL 2 HOUR, INTERVAL (n + 1) DAY, INTERVAL '1-6' YEAR TO MONTH.
Typed Interval(const Typed& amount, IntervalUnit unit);

}  // namespace forage::hiveql
