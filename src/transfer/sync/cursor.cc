#include "transfer/sync/cursor.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage {
namespace {

constexpr std::int64_t kMicrosPerSecond = 1'000'000;
constexpr std::int64_t kMicrosPerHour = 3600 * kMicrosPerSecond;
constexpr std::int64_t kMicrosPerDay = 24 * kMicrosPerHour;
constexpr std::int64_t kIntegerLookback = 10'000;
// More than the hour that a wall clock repeats when daylight saving ends.
constexpr std::int64_t kTimeLookback = 2 * kMicrosPerHour;
constexpr Position kFirstDay = DaysFromCivil({1, 1, 1}) * kMicrosPerDay;
constexpr Position kLastDay = DaysFromCivil({9999, 12, 31}) * kMicrosPerDay;
constexpr const char* kZeroDateSql = "'0000-00-00 00:00:00'";

CursorKind KindOfCursor(const mysql::ResultColumn& result) {
  const HiveType& type = result.column.type;
  if (type.IsInteger() || (type.kind == TypeKind::kDecimal && type.scale == 0))
    return CursorKind::kInteger;
  if (type.kind == TypeKind::kDate) return CursorKind::kDate;
  if (type.kind == TypeKind::kTimestamp)
    return result.is_instant ? CursorKind::kInstant : CursorKind::kDateTime;
  throw Error(
      {.place = "column " + result.column.name,
       .cause = "an incremental import cannot follow a column of type " + type.ToString(),
       .fix = "name an integer, DATE, DATETIME or TIMESTAMP column, or cast this one in a query"});
}

std::string MicrosSql(std::string_view time) {
  return fmt::format("TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', {})", time);
}

std::string InstantMicrosSql(std::string_view time) {
  return fmt::format("CAST(UNIX_TIMESTAMP({}) * 1000000 AS SIGNED)", time);
}

std::string SelectValue(mysql::Connection& connection, const std::string& sql) {
  return connection.Query("SELECT " + sql).at(0).at(0);
}

std::optional<Position> ParseTimePosition(std::string text) {
  for (const std::string_view zone : {"Z", " UTC"}) {
    if (text.ends_with(zone)) text.resize(text.size() - zone.size());
  }
  std::ranges::replace(text, 'T', ' ');
  if (text.find(' ') == std::string::npos) text += " 00:00:00";
  const std::optional<Timestamp> time = ParseTimestamp(text);
  // Hive's parser lets the 31st of February run on into March.
  const std::vector<std::string> date = Split(text.substr(0, text.find(' ')), '-');
  if (!time || ParseInteger(date.back()) != CivilFromDays(time->Days()).day) return std::nullopt;
  return time->seconds * kMicrosPerSecond + time->nanos / 1000;
}

}  // namespace

Cursor::Cursor(const mysql::ResultColumn& column)
    : name_(ToLower(column.column.name)),
      quoted_(mysql::QuoteName(column.column.name)),
      kind_(KindOfCursor(column)),
      is_unsigned_(column.is_unsigned),
      is_key_(column.is_key) {}

std::string Cursor::PositionSql() const {
  if (kind_ == CursorKind::kInteger) return fmt::format("CAST({} AS SIGNED)", quoted_);
  if (kind_ == CursorKind::kInstant) return fmt::format("NULLIF({}, 0)", InstantMicrosSql(quoted_));
  return fmt::format("IF({} = {}, NULL, {})", quoted_, kZeroDateSql, MicrosSql(quoted_));
}

std::string Cursor::AtLeastSql(Position position) const {
  if (position == kNoPosition) return "TRUE";
  if (kind_ == CursorKind::kInteger) return fmt::format("{} >= {}", quoted_, position);
  // The index gets a bound a day early, which holds in any zone, and the position settles it.
  const Position day = std::max(position, kFirstDay + kMicrosPerDay) - kMicrosPerDay;
  return fmt::format("{} >= '{}' AND {} >= {}", quoted_, PositionText(CursorKind::kDate, day),
                     PositionSql(), position);
}

std::string Cursor::BelowSql(Position position) const {
  if (kind_ == CursorKind::kInteger) return fmt::format("{} < {}", quoted_, position);
  // A wall clock needs no position, which is slow to compute. The lower bound leaves out zero
  // dates.
  if (kind_ != CursorKind::kInstant) {
    return fmt::format("{0} < '{1}' AND {0} >= '0001-01-01'", quoted_,
                       PositionText(CursorKind::kDateTime, std::max(position, kFirstDay)));
  }
  const Position day = std::clamp(position + 2 * kMicrosPerDay, kFirstDay, kLastDay);
  return fmt::format("{} < '{}' AND {} < {}", quoted_, PositionText(CursorKind::kDate, day),
                     PositionSql(), position);
}

std::string Cursor::IsMissingSql() const {
  if (kind_ == CursorKind::kInteger) return quoted_ + " IS NULL";
  return fmt::format("{0} IS NULL OR {0} = {1}", quoted_, kZeroDateSql);
}

Position Cursor::Now(mysql::Connection& connection) const {
  if (kind_ == CursorKind::kInteger) return std::numeric_limits<Position>::max();
  return *ParseInteger(SelectValue(connection, kind_ == CursorKind::kInstant
                                                   ? InstantMicrosSql("NOW(6)")
                                                   : MicrosSql("LEAST(NOW(6), UTC_TIMESTAMP(6))")));
}

bool Cursor::IsFuture(mysql::Connection& connection, Position position) const {
  if (kind_ == CursorKind::kInteger) return false;
  if (kind_ == CursorKind::kInstant) return position > Now(connection);
  return position >
         ParseInteger(SelectValue(connection, MicrosSql("GREATEST(NOW(6), UTC_TIMESTAMP(6))")));
}

Position Cursor::FromSessionText(mysql::Connection& connection, const std::string& text) const {
  const Position local = ParsePosition(kind_, text);
  if (kind_ != CursorKind::kInstant) return local;
  const std::string literal = fmt::format("'{}'", PositionText(kind_, local));
  const Position instant =
      ParseInteger(SelectValue(connection, InstantMicrosSql(literal))).value_or(0);
  return instant > 0 ? instant : local;  // The server has no answer outside TIMESTAMP's years.
}

std::string Cursor::ToSessionText(mysql::Connection& connection, Position position) const {
  if (kind_ != CursorKind::kInstant) return PositionText(kind_, position);
  const std::string local = MicrosSql(fmt::format("FROM_UNIXTIME({} * 0.000001)", position));
  return PositionText(kind_, ParseInteger(SelectValue(connection, local)).value_or(position));
}

void Cursor::CheckInRange(Position position) const {
  if (position != kNoPosition && position != std::numeric_limits<Position>::max() &&
      !(is_unsigned_ && position < 0))
    return;
  throw Error({.place = "column " + name_,
               .cause = "it has a value beyond a signed BIGINT, which a bookmark cannot hold",
               .fix = "follow another column"});
}

std::int64_t Cursor::Lookback(const std::string& text) const {
  const bool is_integer = kind_ == CursorKind::kInteger;
  if (text.empty())
    return is_integer                   ? kIntegerLookback
           : kind_ == CursorKind::kDate ? kMicrosPerDay
                                        : kTimeLookback;
  static const std::map<std::string, std::int64_t> time_units = {{"s", kMicrosPerSecond},
                                                                 {"m", 60 * kMicrosPerSecond},
                                                                 {"h", kMicrosPerHour},
                                                                 {"d", kMicrosPerDay}};
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<std::int64_t> count = ParseInteger(text.substr(0, digits));
  const std::string unit = ToLower(Trim(text.substr(digits)));
  if (count && unit.empty() && (is_integer || count == 0)) return *count;
  if (count && !is_integer && time_units.contains(unit) &&
      *count <= 3'650'000 * kMicrosPerDay / time_units.at(unit)) {
    return *count * time_units.at(unit);
  }
  throw UsageError(
      {.place = "--lookback " + Quoted(text),
       .cause = fmt::format("the column {} holds {}", name_, is_integer ? "integers" : "times"),
       .fix = is_integer ? "give a number, such as 10000"
                         : "give a span, such as 90s, 30m, 2h or 7d"});
}

std::string PositionText(CursorKind kind, Position position) {
  if (kind == CursorKind::kInteger) return std::to_string(position);
  const Timestamp time = Timestamp::FromNanos(Int128{position} * 1000);
  std::array<char, kScalarTextMaxBytes> text;
  return {text.data(), kind == CursorKind::kDate ? WriteDate(time.Days(), text.data())
                                                 : WriteTimestamp(time, text.data())};
}

Position ParsePosition(CursorKind kind, std::string_view text) {
  const bool is_integer = kind == CursorKind::kInteger;
  const auto position =
      is_integer ? ParseInteger(Trim(text)) : ParseTimePosition(std::string(Trim(text)));
  if (position && *position != std::numeric_limits<Position>::max()) return *position;
  throw Error({.cause = fmt::format("the bookmark's value {} is not {}", Quoted(text),
                                    is_integer ? "an integer" : "a time"),
               .fix = is_integer ? "write it like 1500" : "write it like '2021-03-15 08:30:00'"});
}

}  // namespace forage
