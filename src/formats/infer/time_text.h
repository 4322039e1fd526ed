#pragma once

#include <optional>
#include <string_view>

#include "formats/infer/text_value.h"
#include "types/calendar.h"

namespace forage {

// A date, perhaps with a time of day, as it was written.
struct TimeText {
  CivilDate date;
  // As in 01/02/2024. Then `date` has the first number as its month.
  bool needs_order = false;
  bool has_clock = false;
  Timestamp clock;
  std::optional<int> offset_seconds;

  // Nothing if the calendar has no such day, or the order is needed and unknown.
  [[gnu::always_inline]] std::optional<CivilDate> Date(DateOrder order) const {
    if (needs_order && order == DateOrder::kUnknown && date.month != date.day) return std::nullopt;
    const bool swaps = needs_order && order == DateOrder::kDayFirst;
    const CivilDate day = {date.year, swaps ? date.day : date.month, swaps ? date.month : date.day};
    if (day.year == 0 || !IsRealDate(day)) return std::nullopt;
    return day;
  }

  [[gnu::always_inline]] std::optional<Timestamp> WallClock(DateOrder order) const {
    const std::optional<CivilDate> day = Date(order);
    if (!day) return std::nullopt;
    return Timestamp{DaysFromCivil(*day) * kSecondsPerDay + clock.seconds, clock.nanos};
  }
};

// 2024-01-31, 2024/1/31, 2024.01.31, 2024年1月31日, 31/01/2024, 1/31/2024, 31.01.2024, 31 Jan 2024
// or January 31, 2024; then perhaps a time, with AM or PM, or with an offset.
std::optional<TimeText> ScanTime(std::string_view text);

}  // namespace forage
