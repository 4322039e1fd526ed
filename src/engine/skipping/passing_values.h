#pragma once

#include <optional>
#include <vector>

#include "engine/engine.h"
#include "formats/bounds/value_ranges.h"
#include "hiveql/analysis/predicate.h"
#include "iceberg/format/schema.h"

namespace forage::engine {

// The stored values for which a comparison is true. The two sets differ where that is not certain,
// as around a change of the clocks.
struct PassingValues {
  RangeSet possible;
  RangeSet certain;
  bool includes_null = false;

  bool IsExact() const;
};

// A comparison, and the type in which its column's bounds are stored.
struct BoundsComparison {
  const hiveql::Comparison* comparison;
  iceberg::Type type;
};

// One answer for each. Instants are compared as their wall-clock times in the settings' zone.
// Nothing where the stored values' order is not the query's, or a constant cannot be computed.
std::vector<std::optional<PassingValues>> PassingValuesOf(
    const Settings& settings, const std::vector<BoundsComparison>& comparisons,
    std::optional<std::int64_t> now_millis);

// With a null `input`, it computes constants. Null if it fails: the query then says why, if a row
// gets that far.
Batch ComputeForPruning(const Calculator& calculator, const Batch& input);

}  // namespace forage::engine
