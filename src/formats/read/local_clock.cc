#include "formats/read/local_clock.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <stdexcept>

#include "base/error.h"
#include "base/text.h"
#include "formats/read/timestamp_formats.h"

namespace forage {

void LocalClock::FindPeriod(std::int64_t seconds) {
  using std::chrono::sys_seconds;
  constexpr std::int64_t kYear1900 = DaysFromCivil({1900, 1, 1}) * kSecondsPerDay;
  constexpr std::int64_t kYear2020 = DaysFromCivil({2020, 1, 1}) * kSecondsPerDay;
  constexpr std::int64_t kYear10000 = DaysFromCivil({10000, 1, 1}) * kSecondsPerDay;
  // Java names a fixed offset as "GMT+08:00".
  std::string_view offset = std::string_view(zone_).substr(zone_.starts_with("GMT") ? 3 : 0);
  if (const auto fixed = TakeZoneOffset(offset); fixed && offset.empty()) {
    offset_seconds_ = *fixed;
    begin_seconds_ = std::numeric_limits<std::int64_t>::min();
    end_seconds_ = std::numeric_limits<std::int64_t>::max();
    return;
  }
  const std::chrono::time_zone* zone = nullptr;
  try {
    zone = zone_.empty() ? std::chrono::current_zone() : std::chrono::locate_zone(zone_);
  } catch (const std::runtime_error&) {
    throw Error({.cause = "the time zone " + Quoted(zone_) + " is unknown",
                 .fix = "set FORAGE_TIMEZONE to a name such as Asia/Shanghai"});
  }
  // java.util.TimeZone knows no history before 1900, and uses today's standard time there.
  const bool is_early = seconds < kYear1900;
  const auto period = zone->get_info(
      sys_seconds(std::chrono::seconds(is_early ? kYear2020 : std::min(seconds, kYear10000))));
  offset_seconds_ = (is_early ? period.offset - period.save : period.offset).count();
  begin_seconds_ = is_early ? std::numeric_limits<std::int64_t>::min()
                            : std::max(period.begin.time_since_epoch().count(), kYear1900);
  end_seconds_ = is_early ? kYear1900 : period.end.time_since_epoch().count();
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
