#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "types/column_view.h"

namespace forage {

inline constexpr std::int64_t kSplitsMax = 1000;

// Whether SplitKey() takes the type.
bool HasSplitKeys(const HiveType& type);
// A value that is not NULL as Sqoop's splitters see it. Dates and times are in milliseconds.
Int128 SplitKey(const ColumnView& column, std::int64_t row);

// The ranges that Sqoop gives its mappers, and so the rows that each of its files holds.
class SplitRanges {
 public:
  // A range is at most `width_max` wide, if that is above 0 and kSplitsMax allows.
  SplitRanges(Int128 min, Int128 max, std::int64_t count, std::int64_t width_max);

  std::size_t size() const { return starts_.size() + 1; }
  // A key outside the bounds falls in the first or the last.
  std::size_t RangeOf(Int128 key) const;

 private:
  std::vector<Int128> starts_;  // Of all but the first.
};

}  // namespace forage
