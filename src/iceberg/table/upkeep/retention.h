#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "iceberg/format/known_properties.h"
#include "iceberg/format/metadata.h"

// Which snapshots and tags a table keeps. Nothing here touches a file.
namespace forage::iceberg {

inline constexpr std::int64_t kMillisPerHour = 3'600'000;
inline constexpr std::int64_t kMillisPerDay = 24 * kMillisPerHour;

// In the summary of a snapshot whose parent was thinned out: its nearest ancestor that was kept.
// Its parent's id stays as it was, so that other engines refuse to read changes across the gap.
inline constexpr const char* kEarlierSnapshotProperty = "forage.earlier-snapshot-id";

// The table's properties that steer its upkeep.
inline constexpr const char* kSnapshotAgeProperty = "history.expire.max-snapshot-age-ms";
inline constexpr const char* kMinSnapshotsProperty = "history.expire.min-snapshots-to-keep";
inline constexpr const char* kRefAgeProperty = "history.expire.max-ref-age-ms";
inline constexpr const char* kOrphanAgeProperty = "forage.orphan-age-ms";
inline constexpr const char* kAutoCompactProperty = "forage.auto-compact";

// Refuses a value that one of those, or `gc.enabled`, cannot have. Other properties pass.
void CheckUpkeepProperty(std::string_view name, const std::string& value);

bool IsByForage(const Snapshot& snapshot);

// As Metadata::Ancestry(), but it goes on across the gaps that thinning has left.
std::vector<const Snapshot*> Lineage(const Metadata& metadata, const Snapshot* snapshot);
// As an overwrite or a reload does. A compaction does not.
bool ReplacesAllRows(const Snapshot* snapshot);

struct ExpiryRule {
  // These two take the place of the table's properties.
  std::optional<std::int64_t> older_than_ms;
  std::optional<std::int64_t> retain_last;
  // A snapshot's age counts from when it was last current, since a query may have begun then.
  bool spares_recently_current = false;
};

struct Expired {
  std::set<std::int64_t> snapshots;
  std::set<std::string> refs;

  bool empty() const { return snapshots.empty() && refs.empty(); }
};

Expired FindExpired(const Metadata& metadata, const ExpiryRule& rule, std::int64_t now_ms);

// Of the main branch, all but the newest, the oldest, the last of each hour, and those that the
// latest overwrites have replaced. None until there are enough to be worth a commit.
std::set<std::int64_t> FindThinnable(const Metadata& metadata);

// Takes them out of the metadata, with their statistics.
void RemoveSnapshots(const Expired& expired, Metadata& metadata);
// The same, and the snapshots that stay get kEarlierSnapshotProperty.
void ThinSnapshots(const std::set<std::int64_t>& ids, Metadata& metadata);

// The URIs of the files of statistics that other engines have attached to snapshots.
std::vector<std::string> StatisticsFiles(const Metadata& metadata);

}  // namespace forage::iceberg
