#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/strict_time.h"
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
    return TimestampIfHeld(AddMonthsToTime(time, months).ToNanos());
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

// A unit of Spark's functions: some months, some nanoseconds, or neither for an unknown name.
struct TimeUnit {
  explicit TimeUnit(std::string_view name) {
    constexpr std::int64_t kDay = kSecondsPerDay * kNanosPerSecond;
    constexpr auto kUnits = std::to_array<std::tuple<std::string_view, int, std::int64_t>>({
        {"year yyyy yy", 12, 0},
        {"quarter", 3, 0},
        {"month mon mm", 1, 0},
        {"week", 0, 7 * kDay},
        {"day dd dayofyear", 0, kDay},
        {"hour", 0, 3600 * kNanosPerSecond},
        {"minute", 0, 60 * kNanosPerSecond},
        {"second", 0, kNanosPerSecond},
        {"millisecond", 0, 1'000'000},
        {"microsecond", 0, 1000},
    });
    for (const auto& [names, unit_months, unit_nanos] : kUnits) {
      if (std::ranges::count(Split(names, ' '), ToLower(name)) == 0) continue;
      months = unit_months;
      nanos = unit_nanos;
    }
  }

  bool IsKnown() const { return months > 0 || nanos > 0; }

  int months = 0;
  std::int64_t nanos = 0;
};

const TimeUnit& KnownTimeUnit(CompiledCache<TimeUnit>& units, std::string_view name) {
  const TimeUnit& unit = units.Get(name);
  if (unit.IsKnown()) return unit;
  throw Error({.cause = Quoted(name) + " is not a unit of time",
               .fix = "use one from YEAR to MICROSECOND"});
}

void TruncateTime(KernelCall& call) {
  // Units are counted from a Monday, so that weeks start on one.
  constexpr Int128 kMonday = Timestamp{4 * kSecondsPerDay}.ToNanos();
  auto& units = call.Kept<CompiledCache<TimeUnit>>();
  MapRows(call, [&](std::string_view name, Timestamp time) -> std::optional<Int128> {
    const TimeUnit& unit = units.Get(name);
    if (!unit.IsKnown()) return std::nullopt;
    if (unit.months > 0)
      return Timestamp{StartOfMonths(time.Days(), unit.months) * kSecondsPerDay}.ToNanos();
    const Int128 past = (time.ToNanos() - kMonday) % unit.nanos;
    return time.ToNanos() - (past < 0 ? past + unit.nanos : past);
  });
}

void AddTimeUnits(KernelCall& call) {
  auto& units = call.Kept<CompiledCache<TimeUnit>>();
  MapRows(call, [&](std::string_view name, std::int64_t count, Timestamp time) {
    const TimeUnit& unit = KnownTimeUnit(units, name);
    return TimestampIfHeld(unit.months > 0 ? AddMonthsToTime(time, count * unit.months).ToNanos()
                                           : time.ToNanos() + Int128{count} * unit.nanos);
  });
}

// Whole units only. A month is whole when the same day and time come round.
void CountTimeUnits(KernelCall& call) {
  auto& units = call.Kept<CompiledCache<TimeUnit>>();
  MapRows(call, [&](std::string_view name, Timestamp start, Timestamp end) -> Int128 {
    const TimeUnit& unit = KnownTimeUnit(units, name);
    if (unit.months == 0) return (end.ToNanos() - start.ToNanos()) / unit.nanos;
    const auto in_equal_months = [](Timestamp time) {
      const CivilDate date = CivilFromDays(time.Days());
      const std::int64_t days = (date.year * 12 + date.month) * 31 + date.day;
      return Timestamp{days * kSecondsPerDay + time.SecondOfDay(), time.nanos}.ToNanos();
    };
    return (in_equal_months(end) - in_equal_months(start)) /
           Timestamp{unit.months * 31 * kSecondsPerDay}.ToNanos();
  });
}

void MakeDate(KernelCall& call) {
  MapRows(call, [](int year, int month, int day) {
    const auto midnight = TimeFields{{year, month, day}}.ToTimestamp();
    return midnight ? std::optional(midnight->Days()) : std::nullopt;
  });
}

// Second 60 starts the next minute.
void MakeTimestamp(KernelCall& call) {
  MapRows(call,
          [](int year, int month, int day, int hour, int minute,
             double seconds) -> std::optional<Int128> {
            const auto start = TimeFields{{year, month, day}, hour, minute}.ToTimestamp();
            if (!start || !(seconds >= 0 && seconds <= 60)) return std::nullopt;
            return start->ToNanos() + std::llround(seconds * 1e6) * 1000;
          });
}

void MakeInterval(KernelCall& call) {
  const auto unsuitable = [](std::string_view text) {
    return Error({.cause = Quoted(text) + " does not suit the interval's unit",
                  .fix = "write '2' DAY, '1-6' YEAR TO MONTH or '1 02:30:00' DAY TO SECOND"});
  };
  if (call.in[0].type().IsInteger()) {
    return MapRows(call, [&](std::int64_t count, hiveql::IntervalUnit unit) {
      if (const auto amount = IntervalOfCount(count, unit)) return *amount;
      throw unsuitable(std::to_string(count));
    });
  }
  MapRows(call, [&](std::string_view text, hiveql::IntervalUnit unit) {
    if (const auto amount = ParseInterval(text, unit)) return *amount;
    throw unsuitable(text);
  });
}

constexpr auto kDateKernels = std::to_array<Kernel>({
    {"add_months", AddMonths},
    {"date_add", AddDays<1>},
    {"date_sub", AddDays<-1>},
    {"date_trunc", TruncateTime},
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
    {"make_date", MakeDate},
    {"make_timestamp", MakeTimestamp},
    {"minute", ClockField<60, 60>},
    {"months_between", MonthsBetween},
    {"next_day", NextDay},
    {"plus_months", PlusMonths},
    {"second", ClockField<1, 60>},
    {"second_with_micros",
     [](KernelCall& call) {
       MapRows(call, [](Timestamp time) {
         return time.SecondOfDay() % 60 * 1'000'000 + time.nanos / 1000;
       });
     }},
    {"timestampadd", AddTimeUnits},
    {"timestampdiff", CountTimeUnits},
    {"trunc", TruncateDate},
});

}  // namespace

std::span<const Kernel> DateKernels() { return kDateKernels; }

}  // namespace forage::engine
