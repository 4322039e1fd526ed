#include "iceberg/table/scan/table_version.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "engine/clock.h"
#include "engine/engine.h"
#include "formats/read/local_clock.h"
#include "iceberg/table/scan/iceberg_scan.h"
#include "iceberg/table/scan/metadata_tables.h"
#include "iceberg/table/write/table_update.h"
#include "types/column_view.h"

namespace forage::iceberg {
namespace {

// They lie among the SerDe's properties, which no statement can set for an Iceberg table.
constexpr const char* kReadSnapshotKey = "forage.read.snapshot-id";
constexpr const char* kReadSchemaKey = "forage.read.schema-id";
constexpr const char* kReadMetadataTableKey = "forage.read.metadata-table";

constexpr const char* kListSnapshotsFix = "SELECT * FROM DATABASE.TABLE.snapshots lists them";

std::string WallClockText(std::int64_t millis, const std::string& timezone) {
  const Timestamp time =
      LocalClock(timezone, true).At(Timestamp::FromNanos(Int128{millis} * 1'000'000));
  return ValueText(static_cast<std::int64_t>(time.ToNanos() / 1000), {Kind::kTimestamp});
}

// Hive folds names to lower case, so another case will do if only one name has it.
const Ref* FindRef(const Metadata& metadata, std::string_view name) {
  if (const auto exact = metadata.refs.find(std::string(name)); exact != metadata.refs.end()) {
    return &exact->second;
  }
  const auto is_alike = [&](const auto& ref) { return EqualsIgnoreCase(ref.first, name); };
  if (std::ranges::count_if(metadata.refs, is_alike) != 1) return nullptr;
  return &std::ranges::find_if(metadata.refs, is_alike)->second;
}

Error NoSuchRef(const Metadata& metadata, std::string_view what, std::string_view name) {
  std::vector<std::string> names;
  names.reserve(metadata.refs.size());
  for (const auto& [known, ref] : metadata.refs) names.push_back(known);
  return Error({.cause = fmt::format("the table has no {} {}", what, Quoted(name)),
                .fix = NearNameHint(name, names, "SELECT * FROM DATABASE.TABLE.refs lists them")});
}

const Snapshot& SnapshotWithId(const Metadata& metadata, std::int64_t id) {
  if (const Snapshot* snapshot = metadata.FindSnapshot(id)) return *snapshot;
  throw Error({.cause = fmt::format("the table has no snapshot {}", id), .fix = kListSnapshotsFix});
}

// A branch follows the table's schema. Anything else keeps that of its snapshot.
Table TableOfSnapshot(const Metadata& metadata, const Snapshot& snapshot, bool is_branch,
                      Table table) {
  const int schema_id = is_branch ? metadata.current_schema_id
                                  : snapshot.schema_id.value_or(metadata.current_schema_id);
  table.columns = ToHiveSchema(metadata.SchemaWithId(schema_id));
  table.format.serde_properties[kReadSnapshotKey] = std::to_string(snapshot.id);
  table.format.serde_properties[kReadSchemaKey] = std::to_string(schema_id);
  return table;
}

Table TableOfSuffix(const Metadata& metadata, const std::string& suffix, Table table) {
  const std::string lower = ToLower(suffix);
  for (const std::string_view kind : {"tag", "branch"}) {
    if (!lower.starts_with(std::string(kind) + '_')) continue;
    const std::string name = suffix.substr(kind.size() + 1);
    const Ref* ref = FindRef(metadata, name);
    if (ref == nullptr || ref->is_tag != (kind == "tag")) throw NoSuchRef(metadata, kind, name);
    return TableOfSnapshot(metadata, SnapshotWithId(metadata, ref->snapshot_id), !ref->is_tag,
                           std::move(table));
  }
  table.columns = MetadataTableColumns(metadata, lower);
  table.format.serde_properties[kReadMetadataTableKey] = lower;
  return table;
}

}  // namespace

std::int64_t MillisOf(const Settings& settings, const hiveql::Expression& time) {
  const HiveType type = hiveql::TranslateExpression(time, {}).type;
  const Schema schema = {{"time", {TypeKind::kTimestamp}}};
  Batch batch;
  if (type.IsText() || type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp) {
    batch = Calculator(settings, {}, {hiveql::TranslateExpression(time, {}, schema[0].type)})
                .ComputeOnce();
  }
  if (!batch || ViewColumns(schema, *batch)[0].IsNull(0)) {
    throw hiveql::ErrorAt(time.position, "this is not a time", "write it as '2024-03-01 12:00:00'");
  }
  const Timestamp instant =
      engine::QueryClock(settings).zone.ToUtc(ViewColumns(schema, *batch)[0].TimestampAt(0));
  return instant.seconds * 1000 + instant.nanos / 1'000'000;
}

const Snapshot& SnapshotAtTime(const Metadata& metadata, std::int64_t millis,
                               const std::string& timezone) {
  const std::vector<SnapshotLogEntry>& log = metadata.snapshot_log;
  const auto entry = std::find_if(log.rbegin(), log.rend(), [&](const SnapshotLogEntry& logged) {
    return logged.timestamp_ms <= millis;
  });
  if (entry == log.rend()) {
    throw Error({.cause = "the table has no snapshot as old as " + WallClockText(millis, timezone),
                 .fix = log.empty() ? ""
                                    : "its history starts at " +
                                          WallClockText(log.front().timestamp_ms, timezone)});
  }
  if (const Snapshot* snapshot = metadata.FindSnapshot(entry->snapshot_id)) return *snapshot;
  throw Error({.cause = fmt::format("the snapshot that was current at {} has expired",
                                    WallClockText(millis, timezone)),
               .fix = kListSnapshotsFix});
}

const Snapshot& SnapshotNamed(const Metadata& metadata, std::string_view name) {
  const std::optional<std::int64_t> id = ParseInteger(name);
  const Ref* ref = id && metadata.FindSnapshot(*id) ? nullptr : FindRef(metadata, name);
  if (ref == nullptr && !id) throw NoSuchRef(metadata, "tag or branch", name);
  return SnapshotWithId(metadata, ref != nullptr ? ref->snapshot_id : *id);
}

TableState::TableState(const FileIo& io, const Table& table)
    : metadata(io.ReadMetadata(MetadataLocationOf(table))),
      metadata_table(
          FindProperty(table.format.serde_properties, kReadMetadataTableKey).value_or("")) {
  const auto number = [&](const char* key) {
    return ParseInteger(FindProperty(table.format.serde_properties, key).value_or(""));
  };
  const auto snapshot_id = number(kReadSnapshotKey);
  snapshot = snapshot_id ? &SnapshotWithId(*metadata, *snapshot_id) : metadata->CurrentSnapshot();
  schema = &metadata->SchemaWithId(
      static_cast<int>(number(kReadSchemaKey).value_or(metadata->current_schema_id)));
}

Table IcebergTableAt(const Settings& settings, FileSystem& files, Catalog& catalog,
                     const Table& table, const hiveql::TableVersion& version) {
  using enum hiveql::TableVersion::Kind;
  const auto metadata = FileIoOf(files, catalog).ReadMetadata(MetadataLocationOf(table));
  Table past = table;
  past.statistics.reset();
  if (version.kind == kSuffix) return TableOfSuffix(*metadata, version.text, std::move(past));
  const Snapshot& snapshot =
      version.kind == kId
          ? SnapshotNamed(*metadata, version.text)
          : SnapshotAtTime(*metadata, MillisOf(settings, version.time), settings.timezone);
  const Ref* ref = version.kind == kId ? FindRef(*metadata, version.text) : nullptr;
  return TableOfSnapshot(*metadata, snapshot, ref != nullptr && !ref->is_tag, std::move(past));
}

}  // namespace forage::iceberg
