#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/interface/position.h"
#include "connectors/mysql/connection.h"

namespace forage::mysql {

// The column that an incremental import follows, and the SQL that MySQL needs for it.
class Cursor {
 public:
  // Refuses a column of a type that has no order to follow.
  explicit Cursor(const ResultColumn& column);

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
  Position Now(Connection& connection) const;
  // Whether the server's clock has not reached the position, in either zone.
  bool IsFuture(Connection& connection, Position position) const;
  // Of text in the session's zone, and back.
  Position FromSessionText(Connection& connection, const std::string& text) const;
  std::string ToSessionText(Connection& connection, Position position) const;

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

}  // namespace forage::mysql
