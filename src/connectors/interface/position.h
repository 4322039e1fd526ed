#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace forage {

// A value of the column that an incremental import follows: the integer itself, or microseconds
// since 1970, which for a TIMESTAMP are in UTC.
using Position = std::int64_t;
// Below every value. NULL and the zero date lie here, and so does a bound that excludes nothing.
inline constexpr Position kNoPosition = std::numeric_limits<Position>::min();

// The numbers are stored in bookmarks.
enum class CursorKind { kInteger = 0, kDate = 1, kDateTime = 2, kInstant = 3 };

inline constexpr std::int64_t kMicrosPerSecond = 1'000'000;

std::string PositionText(CursorKind kind, Position position);
// An integer for kInteger, and otherwise a date with or without a time.
Position ParsePosition(CursorKind kind, std::string_view text);

}  // namespace forage
