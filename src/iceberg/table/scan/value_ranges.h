#pragma once

#include <optional>
#include <vector>

#include "formats/bounds/value_ranges.h"
#include "iceberg/format/partitioning.h"

// Iceberg's values and transforms, as points and ranges.
namespace forage::iceberg {

// The value is not NULL.
Point PointOf(const Value& value);
Point PointAfter(const Point& point, const Type& type);

// Where the values lie to which a transform that keeps order gives this result, which is not NULL.
ValueRange SourceRange(const Transform& transform, const Value& result, const Type& source);

// The buckets of the set's values, ascending. Nothing if the set is too large to tell.
std::optional<std::vector<std::int64_t>> BucketsOf(const RangeSet& set, const Transform& bucket,
                                                   const Type& source);

}  // namespace forage::iceberg
