#pragma once

#include "types/column_view.h"

namespace forage {

// The number that a batch stores for an integer, a boolean, a date, a decimal or a timestamp.
inline Int128 WholeNumberAt(const ColumnView& column, std::int64_t row) {
  switch (FixedWidthOf(column.kind())) {
    case 1:
      return column.Value<std::int8_t>(row);
    case 2:
      return column.Value<std::int16_t>(row);
    case 4:
      return column.Value<std::int32_t>(row);
    case 8:
      return column.Value<std::int64_t>(row);
    case 16:
      return column.Value<Int128>(row);
    default:
      return column.Boolean(row) ? 1 : 0;
  }
}

// The same for a column of integers.
inline std::int64_t IntegerAt(const ColumnView& column, std::int64_t row) {
  return static_cast<std::int64_t>(WholeNumberAt(column, row));
}

}  // namespace forage
