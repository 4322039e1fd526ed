#include "formats/parquet_times.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "types/value_format.h"

namespace forage {
std::string ParquetInstantZone(const Properties& properties) {
  const std::string value = FindProperty(properties, kParquetTimesProperty).value_or("");
  if (value.empty() || value == kWallClockInt64 || value == kWallClockInt96) return "";
  if (const std::optional<TimeZone> zone = TimeZone::Find(value)) return zone->Name();
  throw Error({.place = fmt::format("property {}", kParquetTimesProperty),
               .cause = "there is no time zone " + Quoted(value),
               .fix = fmt::format("use a name such as Asia/Shanghai, or {} or {}", kWallClockInt64,
                                  kWallClockInt96)});
}

HiveTimeEncoder::HiveTimeEncoder(const std::string& zone)
    : zone_(zone),
      clock_(zone),
      // No offset reaches two days.
      steady_from_seconds_(clock_.Zone().LastChange().seconds + 2 * kSecondsPerDay),
      steady_offset_seconds_(clock_.Zone().OffsetSecondsAt({steady_from_seconds_})) {}

std::int32_t HiveTimeEncoder::JulianDate(std::int32_t days) {
  if (const std::optional<std::int32_t> julian = ToHybridCalendar(days)) return *julian;
  std::array<char, kScalarTextMaxBytes> text;
  throw Error({.cause = fmt::format("Hive's calendar skips from 4 to 15 October 1582, and lacks {}",
                                    std::string_view(text.data(), WriteDate(days, text.data()))),
               .fix = "correct it, or use a text table"});
}

Timestamp HiveTimeEncoder::EarlierInstant(Timestamp wall_clock) {
  if (const auto instant = clock_.InstantAt(WallClock(wall_clock))) return *instant;
  std::array<char, kScalarTextMaxBytes> text;
  throw Error({.cause = fmt::format(
                   "the clocks of {} skipped {}, so Parquet in that zone cannot hold it", zone_,
                   std::string_view(text.data(), WriteTimestamp(wall_clock, text.data()))),
               .fix = "correct it, or use ORC or text, which store no zone"});
}

}  // namespace forage
