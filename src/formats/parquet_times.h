#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/hive_release.h"
#include "formats/read/local_clock.h"
#include "formats/storage_format.h"

// The ways in which Parquet files hold timestamps, and Hive's calendar, which ORC uses too.
namespace forage {

// The property that chooses the encoding of new files. Its value is one of the two below, or the
// name of a time zone for INT96 instants, as Hive writes them. A missing property means INT96
// wall-clock times.
inline constexpr const char* kParquetTimesProperty = "forage.parquet.timestamps";
inline constexpr const char* kWallClockInt64 = "int64";
inline constexpr const char* kWallClockInt96 = "int96";

// The zone that the property names. Empty for wall-clock times.
std::string ParquetInstantZone(const Properties& properties);

// Notes in a file's footer, by which a query learns whether DuckDB can read its INT96 timestamps.
// The longest fraction of a second.
inline constexpr const char* kTimestampDigitsNote = "forage.timestamp.digits";
// For instants: the zone's standard offset in seconds.
inline constexpr const char* kStandardOffsetNote = "forage.timestamp.offset";
// For instants: 0 if adding that offset gives each value's wall-clock time, and otherwise 1.
inline constexpr const char* kOtherOffsetsNote = "forage.timestamp.other.offsets";

// Whether a writer with these properties stores ORC's days on the hybrid calendar.
bool OrcHasHybridCalendar(const Properties& properties);

// Whether a footer's created_by names Java's library, as Hive and Spark test it.
inline bool IsJavaParquetWriter(std::string_view created_by) {
  return created_by.starts_with("parquet-mr");
}

// Turns dates and wall-clock times into what Hive stores for them in Parquet: days of its
// calendar, and instants. It refuses those that would read back as another value. One per thread.
class HiveTimeEncoder {
 public:
  HiveTimeEncoder(const std::string& zone, std::optional<HiveRelease> release);

  // From this wall-clock time on, the zone has one offset, so no time is refused.
  Timestamp steady_from() const { return {steady_from_seconds_}; }

  std::int32_t Date(std::int32_t days) const {
    return days >= kFirstGregorianDay || !is_hybrid_ ? days : JulianDate(days);
  }

  static Timestamp OnHybridCalendar(Timestamp time) {
    if (time.seconds >= kFirstGregorianDay * kSecondsPerDay) return time;
    return {JulianDate(time.Days()) * kSecondsPerDay + time.SecondOfDay(), time.nanos};
  }

  Timestamp Instant(Timestamp wall_clock) {
    if (wall_clock.seconds < steady_from_seconds_) return EarlierInstant(wall_clock);
    return {wall_clock.seconds - steady_offset_seconds_, wall_clock.nanos};
  }

 private:
  static std::int32_t JulianDate(std::int32_t days);
  Timestamp EarlierInstant(Timestamp wall_clock);

  std::string zone_;
  bool is_hybrid_;
  bool reads_year_zero_;
  LocalClock clock_;
  std::int64_t steady_from_seconds_;
  std::int32_t steady_offset_seconds_;
};

}  // namespace forage
