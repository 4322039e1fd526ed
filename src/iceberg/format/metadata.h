#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/storage_format.h"
#include "iceberg/format/partitioning.h"

// A table's metadata file. Each `rest` is a JSON object with the members that forage does not use,
// and writes back as they were. It is empty for none.
namespace forage::iceberg {

inline constexpr const char* kMainBranch = "main";
// In a snapshot's summary and in the table's properties: the id of forage's transaction.
inline constexpr const char* kCommitIdProperty = "forage.commit-id";

struct Snapshot {
  std::int64_t id = 0;
  std::optional<std::int64_t> parent_id;
  std::int64_t sequence_number = 0;
  std::int64_t timestamp_ms = 0;
  std::string manifest_list;
  std::vector<std::string> manifests;  // Format 1 may have these in place of the list.
  std::optional<int> schema_id;
  Properties summary;  // With "operation".
  std::string rest;
};

struct Ref {
  std::int64_t snapshot_id = 0;
  bool is_tag = false;
  std::optional<std::int64_t> min_snapshots_to_keep;
  std::optional<std::int64_t> max_snapshot_age_ms;
  std::optional<std::int64_t> max_ref_age_ms;

  bool operator==(const Ref&) const = default;
};

struct SnapshotLogEntry {
  std::int64_t timestamp_ms = 0;
  std::int64_t snapshot_id = 0;
};

struct MetadataLogEntry {
  std::int64_t timestamp_ms = 0;
  std::string file;
};

struct Metadata {
  int format_version = 2;
  std::string uuid;
  std::string location;
  std::int64_t last_sequence_number = 0;
  std::int64_t last_updated_ms = 0;
  int last_column_id = 0;
  int last_partition_id = 999;
  std::vector<TableSchema> schemas;
  int current_schema_id = 0;
  std::vector<PartitionSpec> specs;
  int default_spec_id = 0;
  Properties properties;
  std::vector<Snapshot> snapshots;
  std::map<std::string, Ref> refs;  // The main branch gives the current snapshot.
  std::vector<SnapshotLogEntry> snapshot_log;
  std::vector<MetadataLogEntry> metadata_log;
  std::string rest;

  // These four throw if the metadata lacks it.
  const TableSchema& SchemaWithId(int id) const;
  const TableSchema& schema() const { return SchemaWithId(current_schema_id); }
  const PartitionSpec& SpecWithId(int id) const;
  const PartitionSpec& spec() const { return SpecWithId(default_spec_id); }

  // Null if there is none.
  const Snapshot* FindSnapshot(std::int64_t id) const;
  const Snapshot* CurrentSnapshot() const;
  // In the current schema, or else in the newest that has it.
  const Field* FindField(int field_id) const;
  // The snapshot, its parent and so on, as far as they are kept.
  std::vector<const Snapshot*> Ancestry(const Snapshot* snapshot) const;

  // The type of each of the spec's values.
  std::vector<Type> PartitionTypes(const PartitionSpec& spec) const;
  std::int64_t NumberProperty(std::string_view name, std::int64_t otherwise) const;

  // Points the main branch at the snapshot, and logs that.
  void MakeCurrent(std::int64_t snapshot_id, std::int64_t timestamp_ms);
};

// Formats 1 to 3. A newer one, and an encrypted table, are refused.
Metadata ParseMetadata(std::string_view json_text);
std::string ToJsonText(const Metadata& metadata);
nlohmann::json ToJson(const Snapshot& snapshot);
nlohmann::json ToJson(const Ref& ref);

std::int64_t NowMillis();
std::string RandomUuid();

}  // namespace forage::iceberg
