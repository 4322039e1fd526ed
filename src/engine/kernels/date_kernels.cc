#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/times.h"
#include "types/value_format.h"

// Arithmetic on the calendar, which needs no zone.
namespace forage::engine {
namespace {

using Days = std::int32_t;

std::string_view DateAsText(Days days, KernelCall& call) {
  ByteBuffer& text = call.Scratch();
  text.Keep(WriteDate(days, text.Room(kScalarTextMaxBytes)));
  return text.view();
}

Days LastDayOfMonth(Days days) {
  const CivilDate date = CivilFromDays(days);
  return DaysFromCivil({date.year, date.month, DaysInMonth(date.year, date.month)});
}

Days StartOfMonths(Days days, int months) {
  const CivilDate date = CivilFromDays(days);
  return DaysFromCivil({date.year, date.month - (date.month - 1) % months, 1});
}

// 0 on Mondays.
int DaysSinceMonday(std::int64_t days) {
  return static_cast<int>(days + 3 - FloorDivide(days + 3, 7) * 7);
}

template <int kDirection>
void AddDays(KernelCall& call) {
  MapRows(call, [](std::int64_t days, std::int64_t count) { return days + kDirection * count; });
}

void AddMonths(KernelCall& call) {
  MapRows(call, [&](Days days, int months) {
    const Days moved = AddMonthsToDate(days, months);
    return DateAsText(days == LastDayOfMonth(days) ? LastDayOfMonth(moved) : moved, call);
  });
}

void PlusMonths(KernelCall& call) {
  MapRows(call, [](Timestamp time, int months) {
    const std::int64_t midnight = AddMonthsToDate(time.Days(), months) * kSecondsPerDay;
    return TimestampIfHeld(Timestamp{midnight + time.SecondOfDay(), time.nanos}.ToNanos());
  });
}

void LastDay(KernelCall& call) {
  MapRows(call, [&](Days days) { return DateAsText(LastDayOfMonth(days), call); });
}

void NextDay(KernelCall& call) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
  MapRows(call, [&](std::int64_t days, std::string_view name) -> std::optional<std::string_view> {
    const bool is_short = name.size() == 2 || name.size() == 3;
    for (int weekday = 0; weekday < 7; ++weekday) {
      if (EqualsIgnoreCase(name, kNames[weekday].substr(0, is_short ? name.size() : SIZE_MAX))) {
        return DateAsText(days + (weekday - DaysSinceMonday(days) + 6) % 7 + 1, call);
      }
    }
    return std::nullopt;
  });
}

void TruncateDate(KernelCall& call) {
  static constexpr auto kUnits = std::to_array<std::pair<std::string_view, int>>({{"MM", 1},
                                                                                  {"MON", 1},
                                                                                  {"MONTH", 1},
                                                                                  {"Q", 3},
                                                                                  {"QUARTER", 3},
                                                                                  {"YY", 12},
                                                                                  {"YYYY", 12},
                                                                                  {"YEAR", 12}});
  MapRows(call, [&](Days days, std::string_view unit) -> std::optional<std::string_view> {
    for (const auto& [name, months] : kUnits) {
      if (name == unit) return DateAsText(StartOfMonths(days, months), call);
    }
    return std::nullopt;
  });
}

void MonthsBetween(KernelCall& call) {
  MapRows(call, [](Timestamp end, Timestamp start, bool rounds) -> double {
    const CivilDate a = CivilFromDays(end.Days());
    const CivilDate b = CivilFromDays(start.Days());
    const int months = (a.year - b.year) * 12 + a.month - b.month;
    const bool both_end_months =
        a.day == DaysInMonth(a.year, a.month) && b.day == DaysInMonth(b.year, b.month);
    if (a.day == b.day || both_end_months) return months;
    const std::int64_t seconds =
        (a.day - b.day) * kSecondsPerDay + end.SecondOfDay() - start.SecondOfDay();
    const double exact = months + static_cast<double>(seconds) / (31.0 * kSecondsPerDay);
    return rounds ? RoundDouble(exact, 8, Rounding::kHalfUp) : exact;
  });
}

template <int kSeconds, int kCount>
void ClockField(KernelCall& call) {
  MapRows(call, [](Timestamp time) { return time.SecondOfDay() / kSeconds % kCount; });
}

template <std::int64_t kSeconds>
void FloorToSeconds(KernelCall& call) {
  MapRows(call,
          [](Timestamp time) { return Timestamp{FloorDivide(time.seconds, kSeconds) * kSeconds}; });
}

template <int kMonths>
void FloorToMonths(KernelCall& call) {
  MapRows(call, [](Timestamp time) {
    return Timestamp{StartOfMonths(time.Days(), kMonths) * kSecondsPerDay};
  });
}

void FloorToWeek(KernelCall& call) {
  MapRows(call, [](Timestamp time) {
    return Timestamp{(time.Days() - DaysSinceMonday(time.Days())) * kSecondsPerDay};
  });
}

void MakeInterval(KernelCall& call) {
  MapRows(call, [](std::string_view text, int unit) {
    if (const auto amount = ParseInterval(text, static_cast<hiveql::IntervalUnit>(unit)))
      return *amount;
    throw Error({.cause = Quoted(text) + " does not suit the interval's unit",
                 .fix = "write '2' DAY, '1-6' YEAR TO MONTH or '1 02:30:00' DAY TO SECOND"});
  });
}

constexpr auto kDateKernels = std::to_array<Kernel>({
    {"add_months", AddMonths},
    {"date_add", AddDays<1>},
    {"date_sub", AddDays<-1>},
    {"floor_day", FloorToSeconds<kSecondsPerDay>},
    {"floor_hour", FloorToSeconds<3600>},
    {"floor_minute", FloorToSeconds<60>},
    {"floor_month", FloorToMonths<1>},
    {"floor_quarter", FloorToMonths<3>},
    {"floor_second", FloorToSeconds<1>},
    {"floor_week", FloorToWeek},
    {"floor_year", FloorToMonths<12>},
    {"hour", ClockField<3600, 24>},
    {"interval", MakeInterval},
    {"last_day", LastDay},
    {"minute", ClockField<60, 60>},
    {"months_between", MonthsBetween},
    {"next_day", NextDay},
    {"plus_months", PlusMonths},
    {"second", ClockField<1, 60>},
    {"trunc", TruncateDate},
});

}  // namespace

std::span<const Kernel> DateKernels() { return kDateKernels; }

}  // namespace forage::engine
