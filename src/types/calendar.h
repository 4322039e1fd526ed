#pragma once

#include <cstdint>

namespace forage {

using Int128 = __int128;

inline constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr std::int64_t kSecondsPerDay = 86'400;

constexpr std::int64_t FloorDivide(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// A day on the proleptic Gregorian calendar.
struct CivilDate {
  int year = 1970;
  int month = 1;
  int day = 1;
};

constexpr int DaysInMonth(int year, int month) {
  if (month == 2) return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
  return month == 4 || month == 6 || month == 9 || month == 11 ? 30 : 31;
}

constexpr bool IsRealDate(CivilDate date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
         date.day <= DaysInMonth(date.year, date.month);
}

// Both conversions count years from March, which puts the leap day last, in cycles of 400 years.
// std::chrono::year would stop at 32767, short of what date arithmetic reaches.
inline constexpr std::int64_t kDaysPerCycle = 146'097;
inline constexpr std::int64_t kDaysFromYearZeroTo1970 = 719'468;

// Days since 1970-01-01. A day past the month's end runs on into the next month.
constexpr std::int32_t DaysFromCivil(CivilDate date) {
  const std::int64_t year = static_cast<std::int64_t>(date.year) - (date.month <= 2 ? 1 : 0);
  const std::int64_t cycle = FloorDivide(year, 400);
  const auto year_of_cycle = static_cast<std::uint32_t>(year - cycle * 400);
  const std::uint32_t month = date.month <= 2 ? date.month + 9 : date.month - 3;
  const std::uint32_t month_start =
      year_of_cycle * 365 + year_of_cycle / 4 - year_of_cycle / 100 + (153 * month + 2) / 5;
  return static_cast<std::int32_t>(cycle * kDaysPerCycle + month_start + date.day - 1 -
                                   kDaysFromYearZeroTo1970);
}

constexpr CivilDate CivilFromDays(std::int32_t days) {
  const std::int64_t cycle = FloorDivide(days + kDaysFromYearZeroTo1970, kDaysPerCycle);
  const auto day =
      static_cast<std::uint32_t>(days + kDaysFromYearZeroTo1970 - cycle * kDaysPerCycle);
  const std::uint32_t year = (day - day / 1460 + day / 36524 - day / 146096) / 365;
  const std::uint32_t day_of_year = day - (year * 365 + year / 4 - year / 100);
  const std::uint32_t month = (5 * day_of_year + 2) / 153;
  return {.year = static_cast<int>(cycle * 400 + year + (month >= 10 ? 1 : 0)),
          .month = static_cast<int>(month >= 10 ? month - 9 : month + 3),
          .day = static_cast<int>(day_of_year - (153 * month + 2) / 5 + 1)};
}

// A wall-clock time with no zone. Hive's timestamps span years 1 to 9999 in nanoseconds, which no
// 64-bit count holds, so a batch stores them as 128-bit nanoseconds.
struct Timestamp {
  std::int64_t seconds = 0;  // Since 1970-01-01 00:00:00, rounded down.
  std::int32_t nanos = 0;    // 0 to 999,999,999.

  static constexpr Timestamp FromNanos(Int128 total) {
    // Years 1678 to 2262 avoid the slow 128-bit division.
    const auto narrow = static_cast<std::int64_t>(total);
    const std::int64_t seconds =
        narrow == total ? FloorDivide(narrow, kNanosPerSecond)
                        : static_cast<std::int64_t>(total / kNanosPerSecond -
                                                    (total % kNanosPerSecond < 0 ? 1 : 0));
    return {seconds, static_cast<std::int32_t>(total - Int128{seconds} * kNanosPerSecond)};
  }

  constexpr Int128 ToNanos() const { return Int128{seconds} * kNanosPerSecond + nanos; }
  constexpr std::int32_t Days() const {
    return static_cast<std::int32_t>(FloorDivide(seconds, kSecondsPerDay));
  }
  constexpr std::int32_t SecondOfDay() const {
    return static_cast<std::int32_t>(seconds -
                                     FloorDivide(seconds, kSecondsPerDay) * kSecondsPerDay);
  }

  constexpr auto operator<=>(const Timestamp&) const = default;
};

}  // namespace forage
