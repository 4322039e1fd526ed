#include "formats/write/hive_time_encoder.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "types/value_format.h"

namespace forage {

HiveTimeEncoder::HiveTimeEncoder(const std::string& zone, std::optional<HiveRelease> release,
                                 FileFormat format)
    : zone_(zone),
      format_name_(format == FileFormat::kParquet ? "Parquet"
                   : format == FileFormat::kAvro  ? "Avro"
                                                  : "a file of instants"),
      is_hybrid_(UsesHybridCalendar(release)),
      // Both lose the era. Hive 3 then shows the year 2, and Hive 1 misreads the next row.
      reads_year_zero_(format != FileFormat::kParquet ||
                       (release != HiveRelease::k1 && release != HiveRelease::k3)),
      clock_(zone, /*has_early_history=*/!is_hybrid_),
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
  const auto stored = [&](Timestamp time) { return is_hybrid_ ? OnHybridCalendar(time) : time; };
  constexpr Timestamp kYearOne = {DaysFromCivil({1, 1, 1}) * kSecondsPerDay};
  const std::optional<Timestamp> instant = clock_.InstantAt(stored(wall_clock));
  if (instant && (reads_year_zero_ || *instant >= stored(kYearOne))) return *instant;
  std::array<char, kScalarTextMaxBytes> bytes;
  const std::string_view text(bytes.data(), WriteTimestamp(wall_clock, bytes.data()));
  throw Error({.cause = instant ? fmt::format("{} in {} lies before the year 1 in UTC, which this "
                                              "version of Hive misreads in Parquet",
                                              text, zone_)
                                : fmt::format("the clocks of {} skipped {}, so {} in that zone "
                                              "cannot hold it",
                                              zone_, text, format_name_),
               .fix = "correct it, or use ORC or text, which store no zone"});
}

}  // namespace forage
