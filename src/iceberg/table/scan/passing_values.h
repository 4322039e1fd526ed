#pragma once

#include "hiveql/analysis/predicate.h"
#include "iceberg/table/scan/value_ranges.h"
#include "types/column_view.h"
#include "types/time_zone.h"

namespace forage::iceberg {

// The stored values for which a comparison is true. The two sets differ where that is not certain,
// as around a change of the clocks.
struct PassingValues {
  RangeSet possible;
  RangeSet certain;
  bool includes_null = false;

  bool IsExact() const;
};

// `constants` is an array of the comparison's values, in its first row. Instants are compared as
// their wall-clock times in `zone`. Nothing if the stored values' order is not the query's.
std::optional<PassingValues> PassingValuesOf(const hiveql::Comparison& comparison,
                                             const ColumnView* constants, const Type& type,
                                             const TimeZone& zone);

}  // namespace forage::iceberg
