#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "types/time_zone.h"

namespace forage {

// Turns instants into the wall-clock times of a zone. One per thread.
class LocalClock {
 public:
  // Empty for the machine's zone. It is looked up on first use.
  explicit LocalClock(std::string zone) : name_(std::move(zone)) {}

  Timestamp At(Timestamp instant);

 private:
  // Asking the zone is slow, and on most days its offset never changes.
  struct KnownDay {
    std::int32_t day = std::numeric_limits<std::int32_t>::min();
    std::optional<std::int32_t> offset_seconds;
  };

  std::string name_;
  std::optional<TimeZone> zone_;
  std::vector<KnownDay> known_days_;
};

// Hive 2 and Spark 2 count the days before 15 October 1582 on the Julian calendar. These give the
// day that has the same year, month and day on the Gregorian one.
std::int32_t FromHybridCalendar(std::int32_t days);
Timestamp FromHybridCalendar(Timestamp time);

// False for a time so far from today that only a damaged file holds it.
constexpr bool IsPlausibleTime(std::int64_t seconds) {
  constexpr std::int64_t kLimit = 999'000'000'000;  // What a batch's timestamp can hold.
  return seconds > -kLimit && seconds < kLimit;
}

}  // namespace forage
