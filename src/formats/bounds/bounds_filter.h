#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "formats/bounds/value_ranges.h"
#include "types/hive_type.h"

namespace forage {

// What a group of rows may hold in one column, as the table's type reads it. The default knows
// nothing. A point is a boolean's 0 or 1, an integer, a decimal's unscaled value, a date's days, a
// timestamp's nanoseconds, Point::OfReal(), or a string's bytes.
struct ColumnBounds {
  bool may_hold_null = true;
  bool may_hold_values = true;
  ValueRange range;
};

// For a file's least and greatest string. Nothing if one was not UTF-8.
std::optional<ValueRange> TextRange(std::string_view least, std::string_view greatest);

// Whether the stored type's bounds are also those of the values that the table's type makes of it.
bool KeepsBounds(const HiveType& stored, const HiveType& wanted);

// What every wanted row satisfies, as ANDs and ORs of tests that bounds can answer. The default
// lets everything pass.
struct BoundsFilter {
  enum class Kind { kAll, kAny, kTest };

  Kind kind = Kind::kAll;
  std::vector<BoundsFilter> parts;

  // These are of a test.
  std::size_t column = 0;  // Its position in the table.
  RangeSet values;
  bool includes_null = false;
  // It is a test such as <, which a string may pass only once its invalid UTF-8 has been replaced.
  bool orders_text = false;

  bool MayMatch(const std::function<ColumnBounds(std::size_t column)>& bounds_of) const;
};

}  // namespace forage
