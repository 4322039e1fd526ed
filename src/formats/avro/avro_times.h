#pragma once

#include <string>

#include "formats/storage_format.h"

namespace forage::avro {

// Hive 3.1.2 and later put these in a file's header. A writer's properties have them too.
inline constexpr const char* kWriterZoneKey = "writer.time.zone";
inline constexpr const char* kProlepticKey = "writer.proleptic";

// Hive's setting for the files that do not name their calendar. Here a layout's property.
inline constexpr const char* kProlepticDefault = "hive.avro.proleptic.gregorian.default";

// What a file's dates and instants mean.
struct TimeRules {
  // From a file's header. The arguments stand for what that does not say.
  static TimeRules Of(const Properties& metadata, const std::string& zone, bool is_proleptic) {
    const auto writer_zone = FindProperty(metadata, kWriterZoneKey);
    if (metadata.contains(kProlepticKey)) {
      is_proleptic = IsTrueProperty(metadata, kProlepticKey);
    } else if (const auto spark = FindProperty(metadata, "org.apache.spark.version")) {
      is_proleptic =
          !spark->starts_with("2.") && !metadata.contains("org.apache.spark.legacyDateTime");
    } else if (writer_zone) {
      is_proleptic = true;  // Hive 3.1.
    }
    return {writer_zone.value_or(zone), !is_proleptic};
  }

  std::string zone;  // Where instants are wall-clock times. Empty for the machine's.
  bool has_hybrid_calendar = false;
};

}  // namespace forage::avro
