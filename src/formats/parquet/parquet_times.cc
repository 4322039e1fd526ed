#include "formats/parquet/parquet_times.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "types/time_zone.h"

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

}  // namespace forage
