#pragma once

#include <optional>

#include "formats/storage_format.h"

namespace forage {

// The releases of Hive that differ in the files that they can read, oldest first. Each stands for
// those up to the next.
enum class HiveRelease { k1, k2, k2Dot3, k3, k4 };

// A writer learns from its properties which Hive will read its files. No table stores this.
void SetHiveRelease(Properties& properties, std::optional<HiveRelease> release);
// Nothing if the files are not for a Metastore's warehouse.
std::optional<HiveRelease> HiveReleaseIn(const Properties& properties);

// Whether that Hive counts the days before 15 October 1582 on the Julian calendar. Hive 3 alone
// does not, and it also knows the zones' local mean times before 1900.
constexpr bool UsesHybridCalendar(std::optional<HiveRelease> release) {
  return release != HiveRelease::k3;
}

}  // namespace forage
