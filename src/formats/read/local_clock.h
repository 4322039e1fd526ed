#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "types/time_zone.h"

namespace forage {

// Turns instants into the wall-clock times of a zone, and back. One per thread.
class LocalClock {
 public:
  // Empty for the machine's zone. It is looked up on first use. For `has_early_history`, see
  // TimeZone::WithEarlyHistory().
  explicit LocalClock(std::string zone, bool has_early_history = false)
      : name_(std::move(zone)), has_early_history_(has_early_history) {}
  explicit LocalClock(TimeZone zone) : zone_(std::move(zone)) {}

  const TimeZone& Zone();
  Timestamp At(Timestamp instant);
  // Nothing for a time that the clocks skipped. Of a repeated time, the later instant.
  std::optional<Timestamp> InstantAt(Timestamp wall_clock);

 private:
  // Asking the zone is slow, and on most days its offset never changes.
  struct KnownDay {
    std::int32_t day = std::numeric_limits<std::int32_t>::min();
    std::optional<std::int32_t> offset_seconds;
  };

  template <typename OffsetAt>
  static std::optional<std::int32_t> CachedOffset(std::vector<KnownDay>& known_days, Timestamp time,
                                                  const OffsetAt& offset_at);

  std::string name_;
  bool has_early_history_ = false;
  std::optional<TimeZone> zone_;
  std::vector<KnownDay> utc_days_;
  std::vector<KnownDay> local_days_;
};

inline constexpr std::int32_t kFirstGregorianDay = DaysFromCivil({1582, 10, 15});

// Hive 2 and Spark 2 count the days before 15 October 1582 on the Julian calendar. These give the
// day that has the same year, month and day on the Gregorian one.
std::int32_t FromHybridCalendar(std::int32_t days);
Timestamp FromHybridCalendar(Timestamp time);
// The inverse. Nothing for 5 to 14 October 1582, which the hybrid calendar lacks.
std::optional<std::int32_t> ToHybridCalendar(std::int32_t days);

// False for a time so far from today that only a damaged file holds it.
constexpr bool IsPlausibleTime(std::int64_t seconds) {
  constexpr std::int64_t kLimit = 999'000'000'000;  // What a batch's timestamp can hold.
  return seconds > -kLimit && seconds < kLimit;
}

}  // namespace forage
