#pragma once

#include <optional>
#include <string_view>

#include "hiveql/functions/typed.h"
#include "types/calendar.h"
#include "types/time_zone.h"
#include "types/timestamp_cast.h"

namespace forage::engine {

// Nothing past the 21 digits that a batch holds, some 31,000 years.
std::optional<Timestamp> TimestampIfHeld(Int128 nanos);

// From nanoseconds since 1970 in UTC.
std::optional<Timestamp> InstantAsWallClock(std::optional<Int128> nanos, const TimeZone& zone);

// Months or nanoseconds.
std::optional<Int128> ParseInterval(std::string_view text, hiveql::IntervalUnit unit);
// The same as for the count's digits.
std::optional<Int128> IntervalOfCount(std::int64_t count, hiveql::IntervalUnit unit);

// The day of the month stays, if the new month has it.
std::int32_t AddMonthsToDate(std::int32_t days, std::int64_t months);
Timestamp AddMonthsToTime(Timestamp time, std::int64_t months);

}  // namespace forage::engine
