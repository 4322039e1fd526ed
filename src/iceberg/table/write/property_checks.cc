#include "iceberg/table/write/property_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/table/upkeep/retention.h"
#include "iceberg/table/write/parquet_file.h"

namespace forage::iceberg {
namespace {

struct NumberRule {
  std::string_view property;
  std::int64_t least;
};

constexpr auto kNumberRules = std::to_array<NumberRule>({
    {"commit.manifest.min-count-to-merge", 0},
    {"write.metadata.previous-versions-max", 0},
    {"write.target-file-size-bytes", 1},
});

constexpr auto kFlagProperties = std::to_array<std::string_view>(
    {"commit.manifest-merge.enabled", "engine.hive.enabled", "engine.hive.lock-enabled",
     "write.metadata.delete-after-commit.enabled"});

bool IsAmong(const std::string& value, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, ToLower(value)) > 0;
}

// What the property takes, or nothing if the value will do.
std::string WantedValue(const std::string& name, const std::string& value) {
  const auto* number = std::ranges::find(kNumberRules, name, &NumberRule::property);
  if (number != kNumberRules.end() && ParseInteger(value) < number->least)
    return fmt::format("a whole number from {}", number->least);
  if (std::ranges::count(kFlagProperties, name) > 0 && !IsAmong(value, {"true", "false"}))
    return "true or false";
  if (name == "write.parquet.compression-codec" &&
      !IsAmong(value, {"snappy", "zstd", "gzip", "lz4", "uncompressed"}))
    return "snappy, zstd, gzip or uncompressed";
  const bool is_metrics_mode = name == "write.metadata.metrics.default" ||
                               name.starts_with("write.metadata.metrics.column.");
  if (is_metrics_mode && !IsMetricsMode(value)) return "none, counts, truncate(N) or full";
  return "";
}

}  // namespace

void CheckProperty(const std::string& name, const std::string& value) {
  if (name == "write.format.default" && !EqualsIgnoreCase(value, "parquet")) {
    throw Error({.cause = fmt::format("Iceberg tables in {} are not supported", ToUpper(value)),
                 .fix = "use Parquet, which is the default"});
  }
  if (name.starts_with("encryption."))
    throw Error({.cause = "encrypted Iceberg tables are not supported"});
  CheckUpkeepProperty(name, value);
  if (const std::string wanted = WantedValue(name, value); !wanted.empty()) {
    throw Error({.cause = fmt::format("the property {} cannot be {}", name, Quoted(value)),
                 .fix = "give it " + wanted});
  }
}

}  // namespace forage::iceberg
