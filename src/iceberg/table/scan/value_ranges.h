#pragma once

#include <compare>
#include <string>
#include <vector>

#include "iceberg/format/partitioning.h"

// Sets of one column's stored values, in the order in which a query compares them.
namespace forage::iceberg {

// A place among the values. Text and binary use `bytes`, and all other types `number`.
struct Point {
  Int128 number = 0;
  std::string bytes;

  // Below and above every value.
  static Point Least();
  static Point Greatest();
  // The value is not NULL. -0.0 is the same as 0.0, and NaN follows infinity.
  static Point Of(const Value& value);
  // The least point above all that start with these bytes.
  static Point AfterPrefix(std::string prefix);

  Point Next(const Type& type) const;

  auto operator<=>(const Point&) const = default;
};

// From `begin` up to `end`, which is not in it.
struct ValueRange {
  Point begin = Point::Least();
  Point end = Point::Greatest();

  bool IsEmpty() const { return begin >= end; }
  void Narrow(const ValueRange& other);
};

class RangeSet {
 public:
  RangeSet() = default;
  explicit RangeSet(std::vector<ValueRange> ranges);

  // Ascending, with a gap between each two.
  const std::vector<ValueRange>& ranges() const { return ranges_; }
  RangeSet Complement() const;
  // `range` is not empty.
  bool Overlaps(const ValueRange& range) const;
  bool Contains(const ValueRange& range) const;

 private:
  std::vector<ValueRange> ranges_;
};

// Where the values lie to which a transform that keeps order gives this result, which is not NULL.
ValueRange SourceRange(const Transform& transform, const Value& result, const Type& source);

// The buckets of the set's values, ascending. Nothing if the set is too large to tell.
std::optional<std::vector<std::int64_t>> BucketsOf(const RangeSet& set, const Transform& bucket,
                                                   const Type& source);

}  // namespace forage::iceberg
