#include <array>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/strict_time.h"
#include "engine/kernels/times.h"
#include "formats/read/local_clock.h"
#include "types/date_pattern.h"
#include "types/value_format.h"
#include "types/value_parse.h"

// Date patterns, zones and the clock.
namespace forage::engine {
namespace {

// What Java takes these to mean, unless the query's own zone goes by the same letters.
constexpr auto kZoneAbbreviationMinutes = std::to_array<std::pair<std::string_view, int>>({
    {"UTC", 0},    {"GMT", 0},    {"WET", 0},    {"BST", 60},   {"CET", 60},   {"CEST", 120},
    {"EET", 120},  {"EEST", 180}, {"MSK", 180},  {"HKT", 480},  {"SGT", 480},  {"JST", 540},
    {"KST", 540},  {"AEST", 600}, {"AEDT", 660}, {"EST", -300}, {"EDT", -240}, {"CST", -360},
    {"CDT", -300}, {"MST", -420}, {"MDT", -360}, {"PST", -480}, {"PDT", -420}, {"HST", -600},
});

// A pattern that remembers each day's text when the time of day does not matter, since a table's
// rows fall on few days.
class DateFormatter {
 public:
  explicit DateFormatter(std::string_view pattern)
      : pattern_(pattern),
        by_day_(pattern_.DependsOnDayOnly()),
        shows_zone_(pattern_.ShowsZone()),
        is_default_(pattern == "yyyy-MM-dd HH:mm:ss") {}

  std::string_view Format(Timestamp wall_clock, const TimeZone& zone) {
    if (!by_day_) return FormatAnew(wall_clock, zone);
    if (days_.empty()) days_.resize(kDaysKept);
    KnownDay& known = days_[static_cast<std::uint32_t>(wall_clock.Days()) % kDaysKept];
    if (known.day != wall_clock.Days()) {
      known = {wall_clock.Days(), std::string(FormatAnew(wall_clock, zone))};
    }
    return known.text;
  }

 private:
  static constexpr std::size_t kDaysKept = 4096;

  struct KnownDay {
    std::int64_t day = INT64_MIN;
    std::string text;
  };

  std::string_view FormatAnew(Timestamp wall_clock, const TimeZone& zone) {
    text_.Truncate(0);
    if (is_default_ && wall_clock.seconds >= 0 && wall_clock.Days() < DaysFromCivil({10'000})) {
      text_.Keep(WriteTimestamp({wall_clock.seconds}, text_.Room(kScalarTextMaxBytes)));
    } else if (shows_zone_) {
      const Timestamp utc = zone.ToUtc(wall_clock);
      pattern_.Format(wall_clock, text_, {zone.OffsetSecondsAt(utc), zone.AbbreviationAt(utc)});
    } else {
      pattern_.Format(wall_clock, text_);
    }
    return text_.view();
  }

  DatePattern pattern_;
  bool by_day_;
  bool shows_zone_;
  bool is_default_;  // It is how a timestamp prints.
  std::vector<KnownDay> days_;
  ByteBuffer text_;
};

// date_format() alone answers a bad pattern with NULL.
struct OptionalDateFormatter {
  explicit OptionalDateFormatter(std::string_view pattern) {
    try {
      formatter.emplace(pattern);
    } catch (const Error&) {
      formatter.reset();
    }
  }

  std::optional<DateFormatter> formatter;
};

void FormatDate(KernelCall& call) {
  auto& cache = call.Kept<CompiledCache<OptionalDateFormatter>>();
  MapRows(call, [&](Timestamp time, std::string_view pattern) {
    std::optional<DateFormatter>& formatter = cache.Get(pattern).formatter;
    return formatter ? std::optional(formatter->Format(time, call.clock.zone)) : std::nullopt;
  });
}

void FromUnixTime(KernelCall& call) {
  // Milliseconds passed by mistake give a year near 50,000, as in Hive. Far past that, days
  // overflow.
  constexpr std::int64_t kSecondsMax = 100'000'000'000'000;
  auto& cache = call.Kept<CompiledCache<DateFormatter>>();
  const TimeZone& zone = call.clock.zone;
  MapRows(call,
          [&](std::int64_t seconds, std::string_view pattern) -> std::optional<std::string_view> {
            if (seconds < -kSecondsMax || seconds > kSecondsMax) return std::nullopt;
            return cache.Get(pattern).Format(zone.ToWallClock({seconds}), zone);
          });
}

std::optional<Timestamp> InstantOf(const DatePattern::Parsed& parsed, const TimeZone& zone) {
  const Timestamp time = parsed.wall_clock;
  if (parsed.offset_seconds) return Timestamp{time.seconds - *parsed.offset_seconds, time.nanos};
  const Timestamp here = zone.ToUtc(time);
  if (parsed.zone_name.empty() || EqualsIgnoreCase(parsed.zone_name, zone.AbbreviationAt(here))) {
    return here;
  }
  for (const auto& [name, minutes] : kZoneAbbreviationMinutes) {
    if (EqualsIgnoreCase(name, parsed.zone_name)) {
      return Timestamp{time.seconds - minutes * 60, time.nanos};
    }
  }
  return std::nullopt;
}

// Java divides milliseconds, so a time before 1970 rounds up.
std::int64_t UnixSecondsOf(Timestamp utc) {
  return (utc.seconds * 1000 + utc.nanos / 1'000'000) / 1000;
}

void ToUnixTime(KernelCall& call) {
  const QueryClock& clock = call.clock;
  if (call.in.empty()) return MapRows(call, [&] { return clock.now_utc.seconds; });
  if (call.in[0].kind() == TypeKind::kTimestamp) {
    return MapRows(call, [&](Timestamp time) { return UnixSecondsOf(clock.zone.ToUtc(time)); });
  }
  auto& cache = call.Kept<CompiledCache<DatePattern>>();
  const int this_year = CivilFromDays(clock.now_utc.Days()).year;
  MapRows(call, [&](std::string_view text, std::string_view pattern) {
    const auto parsed = cache.Get(pattern).Parse(text, this_year);
    const auto instant = parsed ? InstantOf(*parsed, clock.zone) : std::nullopt;
    return instant ? std::optional(UnixSecondsOf(*instant)) : std::nullopt;
  });
}

std::optional<Timestamp> ReadWallClock(const DatePattern& pattern, std::string_view text) {
  const auto parsed = pattern.Parse(text, /*this_year=*/0);
  return parsed ? TimestampIfHeld(parsed->wall_clock.ToNanos()) : std::nullopt;
}

// Whatever follows the day is ignored.
std::optional<Timestamp> ReadLeadingDate(std::string_view text) {
  constexpr std::size_t kDateBytes = 10;
  static const DatePattern pattern("yyyy-MM-dd");
  if (text.size() <= kDateBytes || text[kDateBytes] == ' ') {
    if (const auto days = ParseDate(text.substr(0, kDateBytes))) {
      return Timestamp{*days * kSecondsPerDay};
    }
  }
  const auto midnight = ReadWallClock(pattern, text);
  if (!midnight) return std::nullopt;
  // Java shows a year before 1 without its era, so MySQL's 0000-00-00 becomes 0002-11-30.
  CivilDate date = CivilFromDays(midnight->Days());
  date.year = std::max(date.year, 1 - date.year);
  return Timestamp{DaysFromCivil(date) * kSecondsPerDay};
}

void ReadDate(KernelCall& call) {
  MapRows(call, [](std::string_view text) {
    const auto midnight = ReadLeadingDate(text);
    return midnight ? std::optional(midnight->Days()) : std::nullopt;
  });
}

void ReadDateTime(KernelCall& call) {
  MapRows(call, [](std::string_view text) {
    const auto time = CastTextToTimestamp(text);
    return time ? time : ReadLeadingDate(text);
  });
}

void ReadTime(KernelCall& call) {
  static const DatePattern with_date("yyyy-MM-dd HH:mm:ss");
  static const DatePattern alone("HH:mm:ss");
  MapRows(call, [](std::string_view text) {
    const auto time = ReadWallClock(with_date, text);
    return time ? time : ReadWallClock(alone, text);
  });
}

// As in Java, an unknown zone is UTC.
struct NamedZone {
  explicit NamedZone(std::string_view name)
      : zone(TimeZone::Find(name.empty() ? "UTC" : name).value_or(TimeZone::Utc())) {}

  TimeZone zone;
};

template <Timestamp (TimeZone::*kShift)(Timestamp) const>
void ShiftByZone(KernelCall& call) {
  auto& cache = call.Kept<CompiledCache<NamedZone>>();
  MapRows(call, [&](Timestamp time, std::string_view name) {
    return (cache.Get(name).zone.*kShift)(time);
  });
}

// Turns Iceberg's instants into wall-clock times, just as the Parquet reader does.
void LocalMicros(KernelCall& call) {
  auto& clock = call.Kept<std::optional<LocalClock>>();
  if (!clock) clock.emplace(call.clock.zone.WithEarlyHistory());
  MapRows(call, [&](std::int64_t micros) {
    const Timestamp instant = {FloorDivide(micros, 1'000'000)};
    if (!IsPlausibleTime(instant.seconds)) {
      throw Error({.cause = "a value is beyond the range of Hive's timestamp"});
    }
    return micros + (clock->At(instant).seconds - instant.seconds) * 1'000'000;
  });
}

void CurrentTime(KernelCall& call) {
  const Timestamp now = call.clock.zone.ToWallClock(call.clock.now_utc);
  const bool is_date = call.out.kind() == TypeKind::kDate;
  MapRows(call, [&] { return is_date ? now.Days() : now.ToNanos(); });
}

void ParseTimeStrictly(KernelCall& call) {
  auto& patterns = call.Kept<CompiledCache<StrictTimePattern>>();
  MapRows(call, [&](std::string_view text, std::string_view pattern) {
    return patterns.Get(pattern).Parse(text, call.clock.zone);
  });
}

template <std::int64_t kUnitNanos>
void ToUnixUnits(KernelCall& call) {
  MapRows(call, [&](Timestamp time) {
    const Timestamp utc = call.clock.zone.ToUtc(time);
    return utc.seconds * (kNanosPerSecond / kUnitNanos) + utc.nanos / kUnitNanos;
  });
}

template <std::int64_t kUnitNanos>
void FromUnixUnits(KernelCall& call) {
  MapRows(call,
          [&](Int128 count) { return InstantAsWallClock(count * kUnitNanos, call.clock.zone); });
}

constexpr auto kTimeKernels = std::to_array<Kernel>({
    {"current_date", CurrentTime},
    {"current_timestamp", CurrentTime},
    {"current_timezone",
     [](KernelCall& call) { MapRows(call, [name = call.clock.zone.Name()] { return name; }); }},
    {"date_format", FormatDate},
    {"from_unixtime", FromUnixTime},
    {"from_utc_timestamp", ShiftByZone<&TimeZone::ToWallClock>},
    {"local_micros", LocalMicros},
    {"read_date", ReadDate},
    {"read_datetime", ReadDateTime},
    {"read_time", ReadTime},
    {"timestamp_micros", FromUnixUnits<1000>},
    {"timestamp_millis", FromUnixUnits<1'000'000>},
    {"to_timestamp", ParseTimeStrictly},
    {"to_utc_timestamp", ShiftByZone<&TimeZone::ToUtc>},
    {"unix_micros", ToUnixUnits<1000>},
    {"unix_millis", ToUnixUnits<1'000'000>},
    {"unix_seconds", ToUnixUnits<kNanosPerSecond>},
    {"unix_timestamp", ToUnixTime},
});

}  // namespace

std::span<const Kernel> TimeKernels() { return kTimeKernels; }

}  // namespace forage::engine
