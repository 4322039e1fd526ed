#include "formats/bounds/value_ranges.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace forage {
namespace {

// Beyond any decimal, and with room to add to it.
constexpr Int128 kFarthestPoint = Int128{5} << 124;
static_assert(kFarthestPoint / 1'000'000'000'000'000'000 / 1'000'000'000'000'000'000 >= 100);

}  // namespace

Point Point::Least() { return {-kFarthestPoint}; }
Point Point::Greatest() { return {kFarthestPoint}; }

Point Point::OfNumber(Int128 number) {
  return {std::clamp(number, -kFarthestPoint, kFarthestPoint - 1)};
}

Point Point::OfReal(double real) {
  if (std::isnan(real)) return {INT64_MAX};
  const auto magnitude = std::bit_cast<std::int64_t>(std::abs(real));
  return {real < 0 ? -magnitude : magnitude};
}

Point Point::AfterPrefix(std::string prefix) {
  prefix.resize(prefix.find_last_not_of('\xFF') + 1);
  if (prefix.empty()) return Greatest();
  prefix.back() = static_cast<char>(static_cast<std::uint8_t>(prefix.back()) + 1);
  return {0, std::move(prefix)};
}

void ValueRange::Narrow(const ValueRange& other) {
  if (other.begin > begin) begin = other.begin;
  if (other.end < end) end = other.end;
}

RangeSet::RangeSet(std::vector<ValueRange> ranges) {
  std::erase_if(ranges, [](const ValueRange& range) { return range.IsEmpty(); });
  std::ranges::sort(ranges, {}, &ValueRange::begin);
  for (ValueRange& range : ranges) {
    if (ranges_.empty() || ranges_.back().end < range.begin) {
      ranges_.push_back(std::move(range));
    } else if (ranges_.back().end < range.end) {
      ranges_.back().end = std::move(range.end);
    }
  }
}

RangeSet RangeSet::Complement() const {
  std::vector<ValueRange> gaps(1);
  for (const ValueRange& range : ranges_) {
    gaps.back().end = range.begin;
    gaps.push_back({.begin = range.end});
  }
  return RangeSet(std::move(gaps));
}

bool RangeSet::Overlaps(const ValueRange& range) const {
  const auto first = std::ranges::upper_bound(ranges_, range.begin, {}, &ValueRange::end);
  return first != ranges_.end() && first->begin < range.end;
}

bool RangeSet::Contains(const ValueRange& range) const {
  const auto first = std::ranges::upper_bound(ranges_, range.begin, {}, &ValueRange::end);
  return first != ranges_.end() && first->begin <= range.begin && range.end <= first->end;
}

}  // namespace forage
