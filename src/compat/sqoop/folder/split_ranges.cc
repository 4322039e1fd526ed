#include "compat/sqoop/folder/split_ranges.h"

#include <algorithm>

namespace forage {

bool HasSplitKeys(const HiveType& type) {
  // A wider decimal's span might not fit a key.
  return type.IsInteger() || type.kind == TypeKind::kBoolean || type.kind == TypeKind::kDate ||
         type.kind == TypeKind::kTimestamp ||
         (type.kind == TypeKind::kDecimal && type.precision < kDecimalPrecisionMax);
}

Int128 SplitKey(const ColumnView& column, std::int64_t row) {
  switch (column.kind()) {
    case TypeKind::kBoolean:
      return column.Boolean(row) ? 1 : 0;
    case TypeKind::kTinyInt:
      return column.Value<std::int8_t>(row);
    case TypeKind::kSmallInt:
      return column.Value<std::int16_t>(row);
    case TypeKind::kInt:
      return column.Value<std::int32_t>(row);
    case TypeKind::kBigInt:
      return column.Value<std::int64_t>(row);
    case TypeKind::kDate:
      return Int128{column.Value<std::int32_t>(row)} * kSecondsPerDay * 1000;
    case TypeKind::kTimestamp: {
      const Timestamp time = column.TimestampAt(row);
      return Int128{time.seconds} * 1000 + time.nanos / 1'000'000;
    }
    default:
      return column.Value<Int128>(row);
  }
}

SplitRanges::SplitRanges(Int128 min, Int128 max, std::int64_t count, std::int64_t width_max) {
  const Int128 span = std::max<Int128>(max - min, 0);
  Int128 ranges = count;
  if (width_max > 0 && span > ranges * width_max) ranges = (span + width_max - 1) / width_max;
  ranges = std::min<Int128>(ranges, kSplitsMax);
  Int128 start = min;
  for (Int128 i = 0; i < ranges && span > 0; ++i) {
    start += span / ranges + (i < span % ranges ? 1 : 0);
    // With no more values than mappers, the greatest has a range of its own.
    if (start < max || span <= ranges) starts_.push_back(start);
    if (start >= max) break;
  }
}

std::size_t SplitRanges::RangeOf(Int128 key) const {
  return std::upper_bound(starts_.begin(), starts_.end(), key) - starts_.begin();
}

}  // namespace forage
