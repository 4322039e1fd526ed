#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "types/calendar.h"

namespace forage {

// Turns instants into the wall-clock times of a zone. One per thread.
class LocalClock {
 public:
  // Empty for the machine's zone. It is looked up on first use.
  explicit LocalClock(std::string zone) : zone_(std::move(zone)) {}

  Timestamp At(Timestamp instant) {
    if (instant.seconds < begin_seconds_ || instant.seconds >= end_seconds_) {
      FindPeriod(instant.seconds);
    }
    return {instant.seconds + offset_seconds_, instant.nanos};
  }

 private:
  void FindPeriod(std::int64_t seconds);

  std::string zone_;
  std::int64_t begin_seconds_ = 0;
  std::int64_t end_seconds_ = 0;
  std::int64_t offset_seconds_ = 0;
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
