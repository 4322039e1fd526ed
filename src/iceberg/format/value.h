#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "iceberg/format/schema.h"
#include "types/calendar.h"

namespace forage::iceberg {

// A partition's value or a column's bound: NULL; a boolean, an integer, or a date or a time in its
// type's unit; a float or a double; a decimal's unscaled value; or the bytes of any other type.
using Value = std::variant<std::monostate, std::int64_t, double, Int128, std::string>;

inline bool IsNull(const Value& value) { return value.index() == 0; }

// Iceberg's order for two values of one type: NULL is first, -0.0 is below 0.0, and NaN is last.
std::strong_ordering Compare(const Value& left, const Value& right);

// The specification's single-value bytes. The value is not NULL.
std::string EncodeValue(const Value& value, const Type& type);
// It also takes the bytes of a type that has since been promoted to `type`.
Value DecodeValue(std::string_view bytes, const Type& type);

// Two's complement, big-endian, in the fewest bytes or in exactly `width`.
std::string EncodeUnscaled(Int128 value, std::size_t width = 0);
Int128 DecodeUnscaled(std::string_view bytes);

// The units of a time or a timestamp in one second.
std::int64_t UnitsPerSecond(const Type& type);

// For people: "2024-03-01", "12.50", "null". An instant is in UTC.
std::string ValueText(const Value& value, const Type& type);

}  // namespace forage::iceberg
