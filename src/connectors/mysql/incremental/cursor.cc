#include "connectors/mysql/incremental/cursor.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/duration.h"
#include "base/text.h"
#include "types/value_format.h"
#include "types/value_parse.h"

namespace forage::mysql {
namespace {

constexpr std::int64_t kMicrosPerHour = 3600 * kMicrosPerSecond;
constexpr std::int64_t kMicrosPerDay = 24 * kMicrosPerHour;
constexpr std::int64_t kIntegerLookback = 10'000;
// More than the hour that a wall clock repeats when daylight saving ends.
constexpr std::int64_t kTimeLookback = 2 * kMicrosPerHour;
constexpr Position kFirstDay = DaysFromCivil({1, 1, 1}) * kMicrosPerDay;
constexpr Position kLastDay = DaysFromCivil({9999, 12, 31}) * kMicrosPerDay;
constexpr const char* kZeroDateSql = "'0000-00-00 00:00:00'";

CursorKind KindOfCursor(const ResultColumn& result) {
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

std::string SelectValue(Connection& connection, const std::string& sql) {
  return connection.Query("SELECT " + sql).at(0).at(0);
}

}  // namespace

Cursor::Cursor(const ResultColumn& column)
    : name_(ToLower(column.column.name)),
      quoted_(QuoteName(column.column.name)),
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

Position Cursor::Now(Connection& connection) const {
  if (kind_ == CursorKind::kInteger) return std::numeric_limits<Position>::max();
  return *ParseInteger(SelectValue(connection, kind_ == CursorKind::kInstant
                                                   ? InstantMicrosSql("NOW(6)")
                                                   : MicrosSql("LEAST(NOW(6), UTC_TIMESTAMP(6))")));
}

bool Cursor::IsFuture(Connection& connection, Position position) const {
  if (kind_ == CursorKind::kInteger) return false;
  if (kind_ == CursorKind::kInstant) return position > Now(connection);
  return position >
         ParseInteger(SelectValue(connection, MicrosSql("GREATEST(NOW(6), UTC_TIMESTAMP(6))")));
}

Position Cursor::FromSessionText(Connection& connection, const std::string& text) const {
  const Position local = ParsePosition(kind_, text);
  if (kind_ != CursorKind::kInstant) return local;
  const std::string literal = fmt::format("'{}'", PositionText(kind_, local));
  const Position instant =
      ParseInteger(SelectValue(connection, InstantMicrosSql(literal))).value_or(0);
  return instant > 0 ? instant : local;  // The server has no answer outside TIMESTAMP's years.
}

std::string Cursor::ToSessionText(Connection& connection, Position position) const {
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
  // A time needs its unit, as a bare number could be meant as any.
  const std::optional<std::int64_t> count = ParseInteger(Trim(text));
  if (count && (is_integer ? *count >= 0 : *count == 0)) return *count;
  if (const auto span = ParseDuration(text, std::chrono::days(3'650'000));
      span && !count && !is_integer)
    return std::chrono::microseconds(*span).count();
  throw UsageError(
      {.place = "--lookback " + Quoted(text),
       .cause = fmt::format("the column {} holds {}", name_, is_integer ? "integers" : "times"),
       .fix = is_integer ? "give a number, such as 10000"
                         : "give a span, such as 90s, 30m, 2h or 7d"});
}

}  // namespace forage::mysql
