#pragma once

#include <string>
#include <string_view>

#include "formats/storage_format.h"

// The ways in which Parquet files hold timestamps.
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

// Whether a footer's created_by names Java's library, as Hive and Spark test it.
inline bool IsJavaParquetWriter(std::string_view created_by) {
  return created_by.starts_with("parquet-mr");
}

}  // namespace forage
