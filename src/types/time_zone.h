#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "types/calendar.h"

namespace forage {

// A zone by Java's names: Asia/Shanghai, GMT+8, PST. The rules are ICU's, which travel inside its
// library. Safe from any thread.
class TimeZone {
 public:
  // Nothing for an unknown name. The empty name is the machine's zone.
  static std::optional<TimeZone> Find(std::string_view name);
  static TimeZone Utc() { return *Find("UTC"); }

  // The same zone with its local mean times before 1900, which java.time knows. Otherwise today's
  // standard time holds there, as in java.util.TimeZone.
  TimeZone WithEarlyHistory() const;

  // A name that Java takes for the same zone on any machine.
  std::string Name() const;
  std::int32_t StandardOffsetSeconds() const;
  // The instant after which the offset never changes, in 1900 or later. If the zone still has
  // daylight saving time, it lies beyond all timestamps.
  Timestamp LastChange() const;

  std::int32_t OffsetSecondsAt(Timestamp utc) const;
  Timestamp ToWallClock(Timestamp utc) const;
  // As in Java, a time that the clocks skipped or repeated counts as standard time.
  Timestamp ToUtc(Timestamp wall_clock) const;
  // Such as CEST.
  std::string AbbreviationAt(Timestamp utc) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace forage
