#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "iceberg/format/metadata.h"

namespace forage::iceberg {
namespace {

using nlohmann::json;

constexpr int kFormatVersionMax = 3;

// Takes the members that forage knows out of an object, which leaves the rest.
class Members {
 public:
  explicit Members(json& object) : object_(object) {}

  // Null if it is missing.
  json Take(const char* name) {
    const auto found = object_.find(name);
    if (found == object_.end()) return nullptr;
    json value = std::move(*found);
    object_.erase(found);
    return value;
  }

  template <typename Target>
  void Optional(const char* name, Target& target) {
    if (const json value = Take(name); !value.is_null()) value.get_to(target);
  }
  template <typename Target>
  void Optional(const char* name, std::optional<Target>& target) {
    if (const json value = Take(name); !value.is_null()) target = value.get<Target>();
  }
  template <typename Target>
  void Required(const char* name, Target& target) {
    object_.at(name).get_to(target);
    object_.erase(name);
  }

  std::string Rest() const { return object_.empty() ? "" : object_.dump(); }

 private:
  json& object_;
};

json WithRest(const std::string& rest) { return rest.empty() ? json::object() : json::parse(rest); }

template <typename Number>
void PutIfSet(json& object, const char* name, const std::optional<Number>& value) {
  if (value) object[name] = *value;
}

Snapshot ParseSnapshot(json& document) {
  Members members(document);
  Snapshot snapshot;
  members.Required("snapshot-id", snapshot.id);
  members.Optional("parent-snapshot-id", snapshot.parent_id);
  members.Optional("sequence-number", snapshot.sequence_number);
  members.Required("timestamp-ms", snapshot.timestamp_ms);
  members.Optional("manifest-list", snapshot.manifest_list);
  members.Optional("manifests", snapshot.manifests);
  members.Optional("schema-id", snapshot.schema_id);
  members.Optional("summary", snapshot.summary);
  snapshot.rest = members.Rest();
  return snapshot;
}

Ref ParseRef(json& document) {
  Members members(document);
  Ref ref{.is_tag = document.at("type") == "tag"};
  members.Required("snapshot-id", ref.snapshot_id);
  members.Optional("min-snapshots-to-keep", ref.min_snapshots_to_keep);
  members.Optional("max-snapshot-age-ms", ref.max_snapshot_age_ms);
  members.Optional("max-ref-age-ms", ref.max_ref_age_ms);
  return ref;
}

// Format 1 may have only one schema and one spec, under other names.
void ParseDefinition(Members& members, Metadata& metadata) {
  for (const json& schema : members.Take("schemas"))
    metadata.schemas.push_back(ParseSchema(schema));
  members.Optional("current-schema-id", metadata.current_schema_id);
  if (const json only = members.Take("schema"); metadata.schemas.empty())
    metadata.current_schema_id = metadata.schemas.emplace_back(ParseSchema(only)).id;

  for (const json& spec : members.Take("partition-specs")) {
    std::vector<PartitionField> fields = ParsePartitionFields(spec.at("fields"));
    metadata.specs.push_back({spec.at("spec-id"), std::move(fields)});
  }
  members.Optional("default-spec-id", metadata.default_spec_id);
  if (const json only = members.Take("partition-spec"); metadata.specs.empty())
    metadata.specs.push_back({metadata.default_spec_id, ParsePartitionFields(only)});

  members.Required("last-column-id", metadata.last_column_id);
  members.Optional("last-partition-id", metadata.last_partition_id);
  for (const PartitionSpec& spec : metadata.specs) {
    for (const PartitionField& field : spec.fields)
      metadata.last_partition_id = std::max(metadata.last_partition_id, field.id);
  }
}

void ParseHistory(Members& members, Metadata& metadata) {
  for (json& snapshot : members.Take("snapshots"))
    metadata.snapshots.push_back(ParseSnapshot(snapshot));
  json refs = members.Take("refs");
  for (const auto& [name, ref] : refs.items()) metadata.refs[name] = ParseRef(ref);
  std::int64_t current = -1;
  members.Optional("current-snapshot-id", current);
  if (current != -1) metadata.refs[kMainBranch].snapshot_id = current;
  if (metadata.refs.contains(kMainBranch) && metadata.CurrentSnapshot() == nullptr)
    throw Error({.cause = "the table's metadata lacks its current snapshot"});

  for (const json& entry : members.Take("snapshot-log"))
    metadata.snapshot_log.push_back({entry.at("timestamp-ms"), entry.at("snapshot-id")});
  for (const json& entry : members.Take("metadata-log"))
    metadata.metadata_log.push_back({entry.at("timestamp-ms"), entry.at("metadata-file")});
}

Metadata ParseDocument(json document) {
  Members members(document);
  Metadata metadata;
  members.Required("format-version", metadata.format_version);
  if (metadata.format_version < 1 || metadata.format_version > kFormatVersionMax) {
    throw Error({.cause = fmt::format("the table has Iceberg's format {}, and forage reads 1 to {}",
                                      metadata.format_version, kFormatVersionMax)});
  }
  members.Optional("table-uuid", metadata.uuid);
  members.Required("location", metadata.location);
  members.Optional("last-sequence-number", metadata.last_sequence_number);
  members.Required("last-updated-ms", metadata.last_updated_ms);
  members.Optional("properties", metadata.properties);
  if (metadata.properties.contains("encryption.key-id") ||
      !document.value("encryption-keys", json()).empty())
    throw Error({.cause = "encrypted Iceberg tables are not supported"});
  ParseDefinition(members, metadata);
  ParseHistory(members, metadata);
  metadata.rest = members.Rest();
  return metadata;
}

template <typename Item, typename Convert>
json ListOf(const std::vector<Item>& items, const Convert& convert) {
  json list = json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

}  // namespace

Metadata ParseMetadata(std::string_view json_text) {
  try {
    return ParseDocument(json::parse(json_text));
  } catch (const json::exception& error) {
    throw Error(
        {.cause = fmt::format("this is not an Iceberg table's metadata: {}", error.what())});
  }
}

json ToJson(const Snapshot& snapshot) {
  json document = WithRest(snapshot.rest);
  document["snapshot-id"] = snapshot.id;
  PutIfSet(document, "parent-snapshot-id", snapshot.parent_id);
  document["sequence-number"] = snapshot.sequence_number;
  document["timestamp-ms"] = snapshot.timestamp_ms;
  if (snapshot.manifest_list.empty()) {
    document["manifests"] = snapshot.manifests;
  } else {
    document["manifest-list"] = snapshot.manifest_list;
  }
  PutIfSet(document, "schema-id", snapshot.schema_id);
  if (!snapshot.summary.empty()) document["summary"] = snapshot.summary;
  return document;
}

json ToJson(const Ref& ref) {
  json document = {{"snapshot-id", ref.snapshot_id}, {"type", ref.is_tag ? "tag" : "branch"}};
  PutIfSet(document, "min-snapshots-to-keep", ref.min_snapshots_to_keep);
  PutIfSet(document, "max-snapshot-age-ms", ref.max_snapshot_age_ms);
  PutIfSet(document, "max-ref-age-ms", ref.max_ref_age_ms);
  return document;
}

std::string ToJsonText(const Metadata& metadata) {
  json document = WithRest(metadata.rest);
  document["format-version"] = metadata.format_version;
  document["table-uuid"] = metadata.uuid;
  document["location"] = metadata.location;
  document["last-sequence-number"] = metadata.last_sequence_number;
  document["last-updated-ms"] = metadata.last_updated_ms;
  document["properties"] = metadata.properties;

  document["last-column-id"] = metadata.last_column_id;
  document["schemas"] = ListOf(metadata.schemas, [](const auto& schema) { return ToJson(schema); });
  document["current-schema-id"] = metadata.current_schema_id;
  document["last-partition-id"] = metadata.last_partition_id;
  document["partition-specs"] = ListOf(metadata.specs, [](const PartitionSpec& spec) {
    return json{{"spec-id", spec.id}, {"fields", ToJson(spec.fields)}};
  });
  document["default-spec-id"] = metadata.default_spec_id;
  if (metadata.format_version == 1) {
    document["schema"] = ToJson(metadata.schema());
    document["partition-spec"] = ToJson(metadata.spec().fields);
  }
  if (!document.contains("sort-orders")) {
    document["sort-orders"] = json::array({{{"order-id", 0}, {"fields", json::array()}}});
    document["default-sort-order-id"] = 0;
  }

  document["snapshots"] = ListOf(metadata.snapshots, [](const auto& each) { return ToJson(each); });
  const Snapshot* current = metadata.CurrentSnapshot();
  if (current != nullptr || metadata.format_version < 3)
    document["current-snapshot-id"] = current != nullptr ? current->id : -1;
  document["refs"] = json::object();
  for (const auto& [name, ref] : metadata.refs) document["refs"][name] = ToJson(ref);
  document["snapshot-log"] = ListOf(metadata.snapshot_log, [](const SnapshotLogEntry& entry) {
    return json{{"timestamp-ms", entry.timestamp_ms}, {"snapshot-id", entry.snapshot_id}};
  });
  document["metadata-log"] = ListOf(metadata.metadata_log, [](const MetadataLogEntry& entry) {
    return json{{"timestamp-ms", entry.timestamp_ms}, {"metadata-file", entry.file}};
  });
  try {
    return document.dump();
  } catch (const json::type_error&) {
    throw Error({.cause = "a name, comment or property is not UTF-8 text",
                 .fix = "save the script as UTF-8"});
  }
}

}  // namespace forage::iceberg
