#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/mysql/connection.h"

namespace forage {

// A value of the column that an incremental import follows: the integer itself, or microseconds
// since 1970, which for a TIMESTAMP are in UTC.
using Position = std::int64_t;
// Below every value. NULL and the zero date lie here, and so does a bound that excludes nothing.
inline constexpr Position kNoPosition = std::numeric_limits<Position>::min();

// The numbers are stored in bookmarks.
enum class CursorKind { kInteger = 0, kDate = 1, kDateTime = 2, kInstant = 3 };

// The column that an incremental import follows, and the SQL that MySQL needs for it.
class Cursor {
 public:
  // Refuses a column of a type that has no order to follow.
  explicit Cursor(const mysql::ResultColumn& column);

  const std::string& name() const { return name_; }
  CursorKind kind() const { return kind_; }
  // Whether it is part of a primary key, even where a view or a query shows it.
  bool is_key() const { return is_key_; }

  // A BIGINT, which is NULL for kNoPosition.
  std::string PositionSql() const;
  // These can use an index.
  std::string AtLeastSql(Position position) const;
  std::string BelowSql(Position position) const;
  std::string IsMissingSql() const;

  // The position that the server's clock has reached, both in its own zone and in UTC.
  Position Now(mysql::Connection& connection) const;
  // Whether the server's clock has not reached the position, in either zone.
  bool IsFuture(mysql::Connection& connection, Position position) const;
  // Of text in the session's zone, and back.
  Position FromSessionText(mysql::Connection& connection, const std::string& text) const;
  std::string ToSessionText(mysql::Connection& connection, Position position) const;

  // Throws if a value was too large for a position.
  void CheckInRange(Position position) const;
  // Of a --lookback, which may be empty.
  std::int64_t Lookback(const std::string& text) const;

 private:
  std::string name_;
  std::string quoted_;
  CursorKind kind_;
  bool is_unsigned_;
  bool is_key_;
};

std::string PositionText(CursorKind kind, Position position);
// An integer for kInteger, and otherwise a date with or without a time.
Position ParsePosition(CursorKind kind, std::string_view text);

}  // namespace forage
