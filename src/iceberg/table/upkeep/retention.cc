#include "iceberg/table/upkeep/retention.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/table/checkpoints/checkpoints.h"

namespace forage::iceberg {
namespace {

constexpr std::int64_t kDefaultSnapshotAgeMs = 5 * kMillisPerDay;
constexpr std::int64_t kNewestUnthinned = 100;
constexpr int kOverwrittenUnthinned = 20;
constexpr std::size_t kThinnedAtOnceMin = 200;
constexpr std::array kStatisticsLists = {"statistics", "partition-statistics"};

using SnapshotIds = std::set<std::int64_t>;

std::int64_t MinSnapshotsOf(const Metadata& metadata, const Ref& branch) {
  return branch.min_snapshots_to_keep.value_or(metadata.NumberProperty(kMinSnapshotsProperty, 1));
}

// Other programs' snapshots have no checkpoint, so it is looked for among their ancestors.
void KeepWayToCheckpoint(const Metadata& metadata, SnapshotIds& kept) {
  if (!metadata.properties.contains(kCheckpointsProperty)) return;
  const std::vector<const Snapshot*> ancestry = metadata.Ancestry(metadata.CurrentSnapshot());
  const auto ours =
      std::ranges::find_if(ancestry, [](const Snapshot* each) { return IsByForage(*each); });
  if (ours == ancestry.end()) return;
  for (auto each = ancestry.begin(); each <= ours; ++each) kept.insert((*each)->id);
}

// The time from which each snapshot's age counts.
std::unordered_map<std::int64_t, std::int64_t> AgeOrigins(const Metadata& metadata,
                                                          const ExpiryRule& rule) {
  std::unordered_map<std::int64_t, std::int64_t> times;
  for (const Snapshot& snapshot : metadata.snapshots) times[snapshot.id] = snapshot.timestamp_ms;
  const std::vector<SnapshotLogEntry>& log = metadata.snapshot_log;
  for (std::size_t i = 1; rule.spares_recently_current && i < log.size(); ++i) {
    std::int64_t& time = times[log[i - 1].snapshot_id];
    time = std::max(time, log[i].timestamp_ms);
  }
  return times;
}

// One entry stays for each gap, so that a time inside it names no snapshot rather than a wrong one.
void TrimSnapshotLog(Metadata& metadata) {
  SnapshotIds kept;
  for (const Snapshot& snapshot : metadata.snapshots) kept.insert(snapshot.id);
  std::vector<SnapshotLogEntry> log;
  for (const SnapshotLogEntry& entry : metadata.snapshot_log) {
    if (kept.contains(entry.snapshot_id) || (!log.empty() && kept.contains(log.back().snapshot_id)))
      log.push_back(entry);
  }
  metadata.snapshot_log = std::move(log);
}

void RemoveStatistics(const SnapshotIds& ids, Metadata& metadata) {
  if (metadata.rest.empty()) return;
  nlohmann::json rest = nlohmann::json::parse(metadata.rest);
  for (const char* name : kStatisticsLists) {
    if (!rest.contains(name) || !rest[name].is_array()) continue;
    std::erase_if(rest[name].get_ref<nlohmann::json::array_t&>(), [&](const nlohmann::json& file) {
      return ids.contains(file.value("snapshot-id", std::int64_t{-1}));
    });
  }
  metadata.rest = rest.dump();
}

}  // namespace

void CheckUpkeepProperty(std::string_view name, const std::string& value) {
  const auto refuse = [&](std::string fix) {
    throw Error({.cause = fmt::format("the property {} cannot be {}", name, Quoted(value)),
                 .fix = std::move(fix)});
  };
  const std::int64_t number = ParseInteger(Trim(value)).value_or(-1);
  if (name == kSnapshotAgeProperty || name == kRefAgeProperty || name == kOrphanAgeProperty) {
    if (number < 0) refuse("write a number of milliseconds, as 86400000 for a day");
  } else if (name == kMinSnapshotsProperty) {
    if (number < 1) refuse("write a whole number from 1");
  } else if (name == kAutoCompactProperty || name == kGarbageProperty) {
    if (!EqualsIgnoreCase(value, "true") && !EqualsIgnoreCase(value, "false"))
      refuse("write true or false");
  }
}

bool IsByForage(const Snapshot& snapshot) { return snapshot.summary.contains(kCommitIdProperty); }

std::vector<const Snapshot*> Lineage(const Metadata& metadata, const Snapshot* snapshot) {
  std::unordered_map<std::int64_t, const Snapshot*> unvisited;
  for (const Snapshot& each : metadata.snapshots) unvisited[each.id] = &each;
  std::vector<const Snapshot*> lineage;
  while (snapshot != nullptr) {
    lineage.push_back(snapshot);
    unvisited.erase(snapshot->id);
    std::optional<std::int64_t> id = SummaryNumber(*snapshot, kEarlierSnapshotProperty);
    if (!id) id = snapshot->parent_id;
    const auto found = id ? unvisited.find(*id) : unvisited.end();
    snapshot = found == unvisited.end() ? nullptr : found->second;
  }
  return lineage;
}

bool ReplacesAllRows(const Snapshot* snapshot) {
  return FindProperty(snapshot->summary, "operation") != "replace" &&
         SummaryNumber(*snapshot, "deleted-data-files").value_or(0) > 0 &&
         SummaryNumber(*snapshot, "added-data-files").value_or(0) ==
             SummaryNumber(*snapshot, "total-data-files");
}

Expired FindExpired(const Metadata& metadata, const ExpiryRule& rule, std::int64_t now_ms) {
  const auto origins = AgeOrigins(metadata, rule);
  const auto is_young = [&](const Snapshot& snapshot, std::optional<std::int64_t> own_age_ms) {
    const std::int64_t origin = origins.at(snapshot.id);
    if (!own_age_ms && rule.older_than_ms) return origin >= *rule.older_than_ms;
    return now_ms - origin <= own_age_ms.value_or(metadata.NumberProperty(kSnapshotAgeProperty,
                                                                          kDefaultSnapshotAgeMs));
  };
  const std::int64_t ref_age_ms =
      metadata.NumberProperty(kRefAgeProperty, std::numeric_limits<std::int64_t>::max());
  Expired expired;
  SnapshotIds kept;
  SnapshotIds on_branches;
  for (const auto& [name, ref] : metadata.refs) {
    const Snapshot* head = metadata.FindSnapshot(ref.snapshot_id);
    if (head == nullptr) continue;
    if (name != kMainBranch &&
        now_ms - head->timestamp_ms > ref.max_ref_age_ms.value_or(ref_age_ms)) {
      expired.refs.insert(name);
      continue;
    }
    kept.insert(head->id);
    if (ref.is_tag) continue;
    std::int64_t wanted = ref.min_snapshots_to_keep.value_or(
        rule.retain_last.value_or(MinSnapshotsOf(metadata, ref)));
    for (const Snapshot* snapshot : Lineage(metadata, head)) {
      on_branches.insert(snapshot->id);
      if (wanted-- > 0 || is_young(*snapshot, ref.max_snapshot_age_ms)) kept.insert(snapshot->id);
    }
  }
  KeepWayToCheckpoint(metadata, kept);
  for (const Snapshot& snapshot : metadata.snapshots) {
    if (!kept.contains(snapshot.id) &&
        (on_branches.contains(snapshot.id) || !is_young(snapshot, std::nullopt))) {
      expired.snapshots.insert(snapshot.id);
    }
  }
  return expired;
}

std::set<std::int64_t> FindThinnable(const Metadata& metadata) {
  if (metadata.snapshots.size() < kThinnedAtOnceMin || metadata.CurrentSnapshot() == nullptr)
    return {};
  SnapshotIds kept;
  KeepWayToCheckpoint(metadata, kept);
  for (const auto& [name, ref] : metadata.refs) {
    kept.insert(ref.snapshot_id);
    if (ref.is_tag || name == kMainBranch) continue;
    for (const Snapshot* each : Lineage(metadata, metadata.FindSnapshot(ref.snapshot_id)))
      kept.insert(each->id);
  }
  const std::vector<const Snapshot*> lineage = Lineage(metadata, metadata.CurrentSnapshot());
  const auto newest = static_cast<std::size_t>(
      std::max(kNewestUnthinned, MinSnapshotsOf(metadata, metadata.refs.at(kMainBranch))));
  int overwrites = 0;
  for (std::size_t i = 1; i < lineage.size() && overwrites < kOverwrittenUnthinned; ++i) {
    if (!ReplacesAllRows(lineage[i - 1])) continue;
    kept.insert({lineage[i - 1]->id, lineage[i]->id});
    ++overwrites;
  }
  SnapshotIds thinnable;
  for (std::size_t i = newest; i + 1 < lineage.size(); ++i) {
    const bool ends_hour =
        lineage[i]->timestamp_ms / kMillisPerHour != lineage[i - 1]->timestamp_ms / kMillisPerHour;
    if (!ends_hour && !kept.contains(lineage[i]->id)) thinnable.insert(lineage[i]->id);
  }
  return thinnable.size() < kThinnedAtOnceMin ? SnapshotIds() : thinnable;
}

void RemoveSnapshots(const Expired& expired, Metadata& metadata) {
  for (const std::string& name : expired.refs) metadata.refs.erase(name);
  if (expired.snapshots.empty()) return;
  std::erase_if(metadata.snapshots,
                [&](const Snapshot& snapshot) { return expired.snapshots.contains(snapshot.id); });
  TrimSnapshotLog(metadata);
  RemoveStatistics(expired.snapshots, metadata);
}

void ThinSnapshots(const std::set<std::int64_t>& ids, Metadata& metadata) {
  if (ids.empty()) return;
  std::unordered_map<std::int64_t, std::int64_t> earlier_ids;
  const Snapshot* later = nullptr;
  bool is_in_gap = false;
  for (const Snapshot* snapshot : Lineage(metadata, metadata.CurrentSnapshot())) {
    if (is_in_gap && !ids.contains(snapshot->id)) earlier_ids[later->id] = snapshot->id;
    is_in_gap = ids.contains(snapshot->id);
    if (!is_in_gap) later = snapshot;
  }
  for (Snapshot& snapshot : metadata.snapshots) {
    if (const auto found = earlier_ids.find(snapshot.id); found != earlier_ids.end())
      snapshot.summary[kEarlierSnapshotProperty] = std::to_string(found->second);
  }
  RemoveSnapshots({.snapshots = ids}, metadata);
}

std::vector<std::string> StatisticsFiles(const Metadata& metadata) {
  std::vector<std::string> uris;
  if (metadata.rest.empty()) return uris;
  nlohmann::json rest = nlohmann::json::parse(metadata.rest);
  for (const char* name : kStatisticsLists) {
    for (const nlohmann::json& file : rest[name]) uris.push_back(file.at("statistics-path"));
  }
  return uris;
}

}  // namespace forage::iceberg
