#include "iceberg/table/scan/value_ranges.h"

#include <set>

#include "base/text.h"

namespace forage::iceberg {
namespace {

bool IsBytes(const Type& type) { return type.kind >= Kind::kString; }

// The first value of the year, month, day or hour with this number.
Int128 PeriodStart(Transform::Kind kind, std::int64_t period, const Type& source) {
  using enum Transform::Kind;
  const Int128 per_second = UnitsPerSecond(source);
  if (kind == kHour) return period * per_second * 3600;
  Int128 days = period;
  if (kind != kDay) {
    // The calendar repeats after 400 years, which keeps its arithmetic within 32 bits.
    constexpr std::int64_t kCycleMonths = std::int64_t{400} * 12;
    const std::int64_t months = kind == kYear ? period * 12 : period;
    const std::int64_t cycles = FloorDivide(months, kCycleMonths);
    const auto rest = static_cast<int>(months - cycles * kCycleMonths);
    days = Int128{cycles} * kDaysPerCycle + DaysFromCivil({1970 + rest / 12, rest % 12 + 1, 1});
  }
  return source.IsTimestamp() ? days * kSecondsPerDay * per_second : days;
}

ValueRange TruncatedRange(int width, const Point& result, const Type& source) {
  if (IsBytes(source)) {
    const std::size_t length =
        source.kind == Kind::kString ? CountCharacters(result.bytes) : result.bytes.size();
    return {result, std::cmp_less(length, width) ? PointAfter(result, source)
                                                 : Point::AfterPrefix(result.bytes)};
  }
  // Below a type's least value, the result wraps around to near its greatest.
  // A long may have been an int then.
  for (const Int128 greatest : {Int128{INT32_MAX}, Int128{INT64_MAX}}) {
    if (result.number <= greatest && result.number + width > greatest) return {};
  }
  return {result, {result.number + width}};
}

}  // namespace

Point PointOf(const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return {*number};
  if (const auto* unscaled = std::get_if<Int128>(&value)) return Point::OfNumber(*unscaled);
  if (const auto* bytes = std::get_if<std::string>(&value)) return {0, *bytes};
  return Point::OfReal(std::get<double>(value));
}

Point PointAfter(const Point& point, const Type& type) {
  return IsBytes(type) ? point.NextBytes() : point.NextNumber();
}

ValueRange SourceRange(const Transform& transform, const Value& result, const Type& source) {
  const Point point = PointOf(result);
  if (transform.kind == Transform::Kind::kIdentity) return {point, PointAfter(point, source)};
  if (transform.kind == Transform::Kind::kTruncate) {
    return TruncatedRange(transform.parameter, point, source);
  }
  const auto period = static_cast<std::int32_t>(point.number);
  // Up to 0.10, Iceberg put a time before 1970 into the period after its own.
  return {{PeriodStart(transform.kind, period - std::int64_t{period <= 0 ? 1 : 0}, source)},
          {PeriodStart(transform.kind, period + std::int64_t{1}, source)}};
}

std::optional<std::vector<std::int64_t>> BucketsOf(const RangeSet& set, const Transform& bucket,
                                                   const Type& source) {
  constexpr std::int64_t kHashedValuesMax = 1 << 20;
  constexpr std::int64_t kRunMax = 1024;
  std::set<std::int64_t> buckets;
  std::int64_t hashed = 0;
  const auto add = [&](const Value& value) {
    buckets.insert(std::get<std::int64_t>(bucket.Apply(value, source)));
    ++hashed;
  };
  for (const auto& [begin, end] : set.ranges()) {
    if (hashed > kHashedValuesMax) return std::nullopt;
    if (IsBytes(source)) {
      if (end != PointAfter(begin, source)) return std::nullopt;
      add(begin.bytes);
      continue;
    }
    if (end.number > begin.number + kRunMax) return std::nullopt;
    for (Int128 number = begin.number; number < end.number; ++number) {
      add(source.kind == Kind::kDecimal ? Value(number) : Value(static_cast<std::int64_t>(number)));
    }
  }
  return std::vector(buckets.begin(), buckets.end());
}

}  // namespace forage::iceberg
