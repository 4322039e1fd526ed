#include "engine/kernels/times.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "engine/kernels/numbers.h"
#include "types/value_parse.h"

namespace forage::engine {
namespace {

struct IntervalField {
  std::int64_t size;   // In months or seconds.
  std::int64_t limit;  // When it follows a larger field.
  char separator;      // Before the next field.
};

// In the order of IntervalUnit.
constexpr auto kIntervalFields = std::to_array<IntervalField>({{12, 0, '-'},
                                                               {1, 12, 0},
                                                               {kSecondsPerDay, 0, ' '},
                                                               {3600, 24, ':'},
                                                               {60, 60, ':'},
                                                               {1, 60, 0}});

}  // namespace

std::optional<Timestamp> TimestampIfHeld(Int128 nanos) {
  return IfFits(nanos, 21) ? std::optional(Timestamp::FromNanos(nanos)) : std::nullopt;
}

std::optional<Timestamp> InstantAsWallClock(std::optional<Int128> nanos, const TimeZone& zone) {
  const auto instant = nanos ? TimestampIfHeld(*nanos) : std::nullopt;
  return instant ? std::optional(zone.ToWallClock(*instant)) : std::nullopt;
}

std::optional<Int128> ParseInterval(std::string_view text, hiveql::IntervalUnit unit) {
  using enum hiveql::IntervalUnit;
  const auto first = unit == kYearToMonth ? kYear : unit == kDayToSecond ? kDay : unit;
  const auto last = unit == kYearToMonth ? kMonth : unit == kDayToSecond ? kSecond : unit;
  const Int128 one = first >= kDay ? kNanosPerSecond : 1;
  text = Trim(text);
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  Int128 total = 0;
  for (int i = static_cast<int>(first); i <= static_cast<int>(last); ++i) {
    const IntervalField& field = kIntervalFields.at(i);
    const std::size_t end = i == static_cast<int>(last) ? text.size() : text.find(field.separator);
    const std::string_view digits = text.substr(0, end);
    const char* allowed = i == static_cast<int>(kSecond) ? "0123456789." : "0123456789";
    const auto count = ParseDecimal(digits, first >= kDay ? 21 : 9, first >= kDay ? 9 : 0);
    if (end == std::string_view::npos || !count ||
        digits.find_first_not_of(allowed) != std::string_view::npos ||
        (i > static_cast<int>(first) && *count >= field.limit * one)) {
      return std::nullopt;
    }
    total += *count * field.size;
    text.remove_prefix(std::min(text.size(), end + 1));
  }
  return IfFits(sign * total, first >= kDay ? 27 : 9);
}

std::optional<Int128> IntervalOfCount(std::int64_t count, hiveql::IntervalUnit unit) {
  using enum hiveql::IntervalUnit;
  if (unit > kSecond || !IfFits(count, 12)) return std::nullopt;
  const Int128 total = Int128{count} * kIntervalFields.at(static_cast<int>(unit)).size;
  return unit >= kDay ? IfFits(total * kNanosPerSecond, 27) : IfFits(total, 9);
}

std::int32_t AddMonthsToDate(std::int32_t days, std::int64_t months) {
  const CivilDate date = CivilFromDays(days);
  const std::int64_t index = std::int64_t{date.year} * 12 + date.month - 1 + months;
  const auto year = static_cast<int>(FloorDivide(index, 12));
  const auto month = static_cast<int>(index - std::int64_t{year} * 12) + 1;
  return DaysFromCivil({year, month, std::min(date.day, DaysInMonth(year, month))});
}

Timestamp AddMonthsToTime(Timestamp time, std::int64_t months) {
  // Further than any timestamp reaches, but not so far that the days overflow.
  constexpr std::int64_t kMonthsMax = 12'000'000;
  const std::int32_t days =
      AddMonthsToDate(time.Days(), std::clamp(months, -kMonthsMax, kMonthsMax));
  return {days * kSecondsPerDay + time.SecondOfDay(), time.nanos};
}

}  // namespace forage::engine
