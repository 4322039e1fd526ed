#include "formats/read/local_clock.h"

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

// Years are counted from March, so that each fourth one ends with the leap day.
constexpr std::int64_t kJulianMarchOfYearZero = -719'470;

}  // namespace

const TimeZone& LocalClock::Zone() {
  if (zone_) return *zone_;
  const std::optional<TimeZone> found = TimeZone::Find(name_);
  if (!found) throw Error({.cause = "there is no time zone " + Quoted(name_)});
  return zone_.emplace(has_early_history_ ? found->WithEarlyHistory() : *found);
}

template <typename OffsetAt>
std::optional<std::int32_t> LocalClock::CachedOffset(std::vector<KnownDay>& known_days,
                                                     Timestamp time, const OffsetAt& offset_at) {
  constexpr std::uint32_t kKnownDaysMax = 4096;
  if (known_days.empty()) known_days.resize(kKnownDaysMax);
  const std::int32_t day = time.Days();
  KnownDay& known = known_days[static_cast<std::uint32_t>(day) % kKnownDaysMax];
  if (known.day != day) {
    const std::optional<std::int32_t> first = offset_at({day * kSecondsPerDay});
    known = {day, first == offset_at({(day + 1) * kSecondsPerDay - 1}) ? first : std::nullopt};
  }
  return known.offset_seconds ? known.offset_seconds : offset_at(time);
}

Timestamp LocalClock::At(Timestamp instant) {
  const auto offset_at = [&](Timestamp time) { return Zone().OffsetSecondsAt(time); };
  return {instant.seconds + CachedOffset(utc_days_, instant, offset_at).value_or(0), instant.nanos};
}

std::optional<Timestamp> LocalClock::InstantAt(Timestamp wall_clock) {
  const std::optional<std::int32_t> offset =
      CachedOffset(local_days_, wall_clock, [&](Timestamp time) -> std::optional<std::int32_t> {
        const Timestamp instant = Zone().ToUtc(time);
        if (Zone().ToWallClock(instant) != time) return std::nullopt;
        return static_cast<std::int32_t>(time.seconds - instant.seconds);
      });
  if (!offset) return std::nullopt;
  return Timestamp{wall_clock.seconds - *offset, wall_clock.nanos};
}

std::optional<std::int32_t> ToHybridCalendar(std::int32_t days) {
  if (days >= kFirstGregorianDay) return days;
  if (days > DaysFromCivil({1582, 10, 4})) return std::nullopt;
  const CivilDate date = CivilFromDays(days);
  const int year = date.year - (date.month <= 2 ? 1 : 0);
  return static_cast<std::int32_t>(kJulianMarchOfYearZero + FloorDivide(1461LL * year, 4) + days -
                                   DaysFromCivil({year, 3, 1}));
}

std::int32_t FromHybridCalendar(std::int32_t days) {
  if (days >= kFirstGregorianDay) return days;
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
