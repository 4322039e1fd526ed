#include "formats/hive_release.h"

#include "base/text.h"

namespace forage {
namespace {

constexpr const char* kHiveReleaseProperty = "forage.hive.release";

}  // namespace

void SetHiveRelease(Properties& properties, std::optional<HiveRelease> release) {
  properties[kHiveReleaseProperty] = release ? std::to_string(static_cast<int>(*release)) : "";
}

std::optional<HiveRelease> HiveReleaseIn(const Properties& properties) {
  const auto number = ParseInteger(FindProperty(properties, kHiveReleaseProperty).value_or(""));
  return number ? std::optional(static_cast<HiveRelease>(*number)) : std::nullopt;
}

}  // namespace forage
