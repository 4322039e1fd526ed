#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/hive_release.h"
#include "formats/read/local_clock.h"

namespace forage {

// Turns dates and wall-clock times into what Hive stores for them in columnar files: days of its
// calendar, and instants. It refuses those that would read back as another value. One per thread.
class HiveTimeEncoder {
 public:
  HiveTimeEncoder(const std::string& zone, std::optional<HiveRelease> release,
                  FileFormat format = FileFormat::kParquet);

  // From this wall-clock time on, the zone has one offset, so no time is refused.
  Timestamp steady_from() const { return {steady_from_seconds_}; }

  std::int32_t Date(std::int32_t days) const {
    return days >= kFirstGregorianDay || !is_hybrid_ ? days : JulianDate(days);
  }

  static Timestamp OnHybridCalendar(Timestamp time) {
    if (time.seconds >= kFirstGregorianDay * kSecondsPerDay) return time;
    return {JulianDate(time.Days()) * kSecondsPerDay + time.SecondOfDay(), time.nanos};
  }

  Timestamp Instant(Timestamp wall_clock) {
    if (wall_clock.seconds < steady_from_seconds_) return EarlierInstant(wall_clock);
    return {wall_clock.seconds - steady_offset_seconds_, wall_clock.nanos};
  }

 private:
  static std::int32_t JulianDate(std::int32_t days);
  Timestamp EarlierInstant(Timestamp wall_clock);

  std::string zone_;
  std::string_view format_name_;
  bool is_hybrid_;
  bool reads_year_zero_;
  LocalClock clock_;
  std::int64_t steady_from_seconds_;
  std::int32_t steady_offset_seconds_;
};

}  // namespace forage
