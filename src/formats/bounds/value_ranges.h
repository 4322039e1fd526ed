#pragma once

#include <compare>
#include <string>
#include <vector>

#include "types/calendar.h"

// Sets of one column's stored values, in the order in which a query compares them.
namespace forage {

// A place among the values. Text and binary use `bytes`, and all other types `number`.
struct Point {
  Int128 number = 0;
  std::string bytes;

  // Below and above every value.
  static Point Least();
  static Point Greatest();
  static Point OfNumber(Int128 number);
  // -0.0 is the same as 0.0, and NaN follows infinity.
  static Point OfReal(double real);
  // The least point above all that start with these bytes.
  static Point AfterPrefix(std::string prefix);

  Point NextNumber() const { return {number + 1}; }
  Point NextBytes() const { return {number, bytes + '\0'}; }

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

}  // namespace forage
