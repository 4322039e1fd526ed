#include "formats/read/local_clock.h"

#include "base/error.h"
#include "base/text.h"

namespace forage {

Timestamp LocalClock::At(Timestamp instant) {
  constexpr std::uint32_t kKnownDaysMax = 4096;
  if (!zone_) {
    zone_ = TimeZone::Find(name_);
    if (!zone_) throw Error({.cause = "there is no time zone " + Quoted(name_)});
    known_days_.resize(kKnownDaysMax);
  }
  const std::int32_t day = instant.Days();
  KnownDay& known = known_days_[static_cast<std::uint32_t>(day) % kKnownDaysMax];
  if (known.day != day) {
    const std::int32_t first = zone_->OffsetSecondsAt({day * kSecondsPerDay});
    const std::int32_t last = zone_->OffsetSecondsAt({(day + 1) * kSecondsPerDay - 1});
    known = {day, first == last ? std::optional(first) : std::nullopt};
  }
  if (!known.offset_seconds) return zone_->ToWallClock(instant);
  return {instant.seconds + *known.offset_seconds, instant.nanos};
}

std::int32_t FromHybridCalendar(std::int32_t days) {
  constexpr std::int32_t kFirstGregorianDay = DaysFromCivil({1582, 10, 15});
  if (days >= kFirstGregorianDay) return days;
  // Years are counted from March, so that each fourth one ends with the leap day.
  constexpr std::int64_t kJulianMarchOfYearZero = -719'470;
  const std::int64_t since = days - kJulianMarchOfYearZero;
  const std::int64_t year = FloorDivide(4 * since + 3, 1461);
  const std::int64_t day_of_year = since - FloorDivide(1461 * year, 4);
  return static_cast<std::int32_t>(DaysFromCivil({static_cast<int>(year), 3, 1}) + day_of_year);
}

Timestamp FromHybridCalendar(Timestamp time) {
  if (time.seconds >= 0) return time;
  return {FromHybridCalendar(time.Days()) * kSecondsPerDay + time.SecondOfDay(), time.nanos};
}

}  // namespace forage
