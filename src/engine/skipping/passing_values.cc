#include "engine/skipping/passing_values.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formats/read/local_clock.h"
#include "formats/read/text_repair.h"
#include "hiveql/functions/literals.h"
#include "iceberg/format/value.h"
#include "types/column_view.h"
#include "types/value_parse.h"
#include "types/whole_number.h"

namespace forage::engine {
namespace {

using hiveql::Comparison;
using iceberg::Kind;
using iceberg::Type;

// The first stored value from which a test holds is somewhere from `earliest` to `latest`.
struct Threshold {
  Point earliest;
  Point latest;

  static Threshold At(const Point& point) { return {point, point}; }
};

// Where the operand reaches a constant, and where it exceeds it.
struct Thresholds {
  Threshold reaches;
  Threshold exceeds;
};

Int128 RoundedDown(Int128 value, Int128 unit) { return value / unit - (value % unit < 0 ? 1 : 0); }
Int128 RoundedUp(Int128 value, Int128 unit) { return -RoundedDown(-value, unit); }

double RealAt(const ColumnView& column, std::int64_t row) {
  return column.kind() == TypeKind::kFloat ? column.Value<float>(row) : column.Value<double>(row);
}

// Converting an integer or a decimal to a float or a double may round it.
Thresholds RealThresholds(double constant, bool is_float, const Type& type) {
  const long double scaled = constant * std::pow(10.0L, type.scale);
  const auto point = [](long double number) {
    if (!(std::abs(number) < 1e38L)) return number < 0 ? Point::Least() : Point::Greatest();
    return Point{static_cast<Int128>(number)};
  };
  if (!std::isfinite(constant)) return {Threshold::At(point(scaled)), Threshold::At(point(scaled))};
  if (type.kind != Kind::kDecimal && std::abs(constant) < (is_float ? 0x1p24 : 0x1p53)) {
    return {Threshold::At(point(std::ceil(scaled))), Threshold::At(point(std::floor(scaled) + 1))};
  }
  const long double error = std::abs(scaled) * (is_float ? 1e-5L : 1e-12L) + 2;
  const Threshold near = {point(scaled - error), point(scaled + error)};
  return {near, near};
}

// The first stored value whose wall-clock time is at least `nanos`.
Threshold TimeThreshold(Int128 nanos, const Type& type, const TimeZone& zone) {
  const Int128 unit = type.kind == Kind::kDate ? kSecondsPerDay * kNanosPerSecond
                                               : kNanosPerSecond / UnitsPerSecond(type);
  if (!type.IsInstant()) return Threshold::At({RoundedUp(nanos, unit)});
  // The instant is within a day of the wall-clock time, and clocks change at most once in half one.
  const std::int64_t seconds = Timestamp::FromNanos(nanos).seconds;
  if (!IsPlausibleTime(seconds)) return {Point::Least(), Point::Greatest()};
  std::vector<std::int32_t> offsets;
  for (int step = -3; step <= 3; ++step) {
    offsets.push_back(zone.OffsetSecondsAt({seconds + step * kSecondsPerDay / 2}));
  }
  const auto [least, most] = std::ranges::minmax(offsets);
  return {{RoundedUp(nanos - Int128{most} * kNanosPerSecond, unit)},
          {RoundedUp(nanos - Int128{least} * kNanosPerSecond, unit)}};
}

Thresholds TimeThresholds(const Comparison& comparison, Int128 constant, const Type& type,
                          const TimeZone& zone) {
  constexpr Int128 kDay = kSecondsPerDay * kNanosPerSecond;
  const auto between = [&](Int128 reaches, Int128 exceeds) {
    return Thresholds{TimeThreshold(reaches, type, zone), TimeThreshold(exceeds, type, zone)};
  };
  if (comparison.part == Comparison::Part::kYear) {
    const auto year = static_cast<int>(std::clamp<Int128>(constant, -5'000'000, 5'000'000));
    return between(DaysFromCivil({year, 1, 1}) * kDay, DaysFromCivil({year + 1, 1, 1}) * kDay);
  }
  const Int128 nanos = comparison.type.kind == TypeKind::kDate ? constant * kDay : constant;
  const Int128 unit = comparison.part == Comparison::Part::kDate ? kDay : 1;
  return between(RoundedUp(nanos, unit) * unit, (RoundedDown(nanos, unit) + 1) * unit);
}

std::optional<Thresholds> ThresholdsOf(const Comparison& comparison, const ColumnView& constants,
                                       std::int64_t row, const Type& type, const TimeZone& zone) {
  const auto exactly = [&](const Point& point) {
    return Thresholds{
        Threshold::At(point),
        Threshold::At(type.kind >= Kind::kString ? point.NextBytes() : point.NextNumber())};
  };
  if (type.kind >= Kind::kString) {
    const std::string bytes(constants.Bytes(row));
    // Bytes that are not UTF-8 are read as this character.
    if (type.kind == Kind::kString && bytes.find(kReplacementCharacter) != std::string::npos) {
      return std::nullopt;
    }
    if (comparison.kind != Comparison::Kind::kStartsWith) return exactly({0, bytes});
    return Thresholds{Threshold::At({0, bytes}), Threshold::At(Point::AfterPrefix(bytes))};
  }
  if (type.IsFloating()) return exactly(Point::OfReal(RealAt(constants, row)));
  if (comparison.type.IsFloating()) {
    return RealThresholds(RealAt(constants, row), constants.kind() == TypeKind::kFloat, type);
  }
  const Int128 constant = WholeNumberAt(constants, row);
  if (type.kind == Kind::kDate || type.IsTimestamp()) {
    return TimeThresholds(comparison, constant, type, zone);
  }
  const Int128 unit = PowerOfTen(comparison.type.scale - type.scale);
  return Thresholds{Threshold::At({RoundedUp(constant, unit)}),
                    Threshold::At({RoundedDown(constant, unit) + 1})};
}

// `constants` is an array of the comparison's values, in its first row.
std::optional<PassingValues> ValuesThatPass(const Comparison& comparison,
                                            const ColumnView* constants, const Type& type,
                                            const TimeZone& zone) {
  using enum Comparison::Kind;
  if (comparison.kind == kIsNull) {
    const RangeSet values = comparison.is_negated ? RangeSet().Complement() : RangeSet();
    return PassingValues{values, values, !comparison.is_negated};
  }
  // These two are compared as text.
  if (type.kind == Kind::kTime || type.kind == Kind::kUuid) return std::nullopt;
  std::vector<ValueRange> possible;
  std::vector<ValueRange> certain;
  const ColumnView& values = constants->children()[0];
  for (std::int64_t row = constants->Begin(0); row < constants->End(0); ++row) {
    if (values.IsNull(row)) {
      if (!comparison.is_exact) return std::nullopt;
      if (comparison.is_negated) return PassingValues();
      continue;
    }
    const auto found = ThresholdsOf(comparison, values, row, type, zone);
    if (!found) return std::nullopt;
    const bool is_open = comparison.kind == kLess || comparison.kind == kLessOrEqual;
    const Threshold from = is_open ? Threshold::At(Point::Least()) : found->reaches;
    const Threshold& to = comparison.kind == kLess ? found->reaches : found->exceeds;
    possible.push_back({from.earliest, to.latest});
    if (comparison.is_exact) certain.push_back({from.latest, to.earliest});
  }
  PassingValues passing{RangeSet(std::move(possible)), RangeSet(std::move(certain))};
  if (!comparison.is_negated) return passing;
  return PassingValues{passing.certain.Complement(), passing.possible.Complement()};
}

}  // namespace

bool PassingValues::IsExact() const {
  return std::ranges::all_of(possible.ranges(),
                             [&](const ValueRange& range) { return certain.Contains(range); });
}

Batch ComputeForPruning(const Calculator& calculator, const Batch& input) {
  try {
    return input ? calculator.Compute(input) : calculator.ComputeOnce();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    return nullptr;
  }
}

std::vector<std::optional<PassingValues>> PassingValuesOf(
    const Settings& settings, const std::vector<BoundsComparison>& comparisons,
    std::optional<std::int64_t> now_millis) {
  std::vector<hiveql::TranslatedExpression> lists;
  Schema schema;
  for (const auto& [comparison, type] : comparisons) {
    if (comparison->values.empty()) continue;
    std::string list;
    for (const std::string& value : comparison->values) {
      list += list.empty() ? value : ", " + std::string(hiveql::UntypedSql(value));
    }
    lists.push_back({"[" + list + "]", HiveType::Array(comparison->type)});
    schema.push_back({"", lists.back().type});
  }
  std::vector<std::optional<PassingValues>> passing(comparisons.size());
  const Batch constants = ComputeForPruning({settings, {}, lists, now_millis}, nullptr);
  if (!constants) return passing;
  const std::vector<ColumnView> views = ViewColumns(schema, *constants);
  const TimeZone zone = TimeZone::Find(settings.timezone).value().WithEarlyHistory();
  const ColumnView* next = views.data();
  for (std::size_t i = 0; i < comparisons.size(); ++i) {
    const auto& [comparison, type] = comparisons[i];
    const ColumnView* values = comparison->values.empty() ? nullptr : next++;
    if (type.kind < Kind::kUnknown) passing[i] = ValuesThatPass(*comparison, values, type, zone);
  }
  return passing;
}

}  // namespace forage::engine
