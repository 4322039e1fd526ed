#include "catalog/rest/rest_updates.h"
#include "base/error.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>
#include <set>

namespace forage {
namespace {

using nlohmann::json;

// The branches and tags all count: an expiry must not remove what a moved one has come to need.
json RequirementsOf(const iceberg::Metadata& base, const iceberg::Metadata& next) {
  json requirements = json::array();
  const auto require = [&](const char* type, const char* name, json value) {
    requirements.push_back({{"type", type}, {name, std::move(value)}});
  };
  if (!base.uuid.empty()) require("assert-table-uuid", "uuid", base.uuid);
  require("assert-current-schema-id", "current-schema-id", base.current_schema_id);
  require("assert-last-assigned-field-id", "last-assigned-field-id", base.last_column_id);
  require("assert-default-spec-id", "default-spec-id", base.default_spec_id);
  if (next.specs.size() != base.specs.size()) {
    require("assert-last-assigned-partition-id", "last-assigned-partition-id",
            base.last_partition_id);
  }
  std::set<std::string> refs = {iceberg::kMainBranch};
  for (const iceberg::Metadata* metadata : {&base, &next}) {
    for (const std::string& name : std::views::keys(metadata->refs)) refs.insert(name);
  }
  for (const std::string& name : refs) {
    require("assert-ref-snapshot-id", "snapshot-id",
            base.refs.contains(name) ? json(base.refs.at(name).snapshot_id) : json());
    requirements.back()["ref"] = name;
  }
  return requirements;
}

class UpdateList {
 public:
  UpdateList(const iceberg::Metadata& base, const iceberg::Metadata& next, bool is_new)
      : base_(base), next_(next), is_new_(is_new) {}

  json Build() {
    if (is_new_) Add("assign-uuid", {{"uuid", next_.uuid}});
    if (is_new_ || next_.format_version != base_.format_version)
      Add("upgrade-format-version", {{"format-version", next_.format_version}});
    AddSchemas();
    AddSpecs();
    if (is_new_) {
      Add("add-sort-order", {{"sort-order", {{"order-id", 0}, {"fields", json::array()}}}});
      Add("set-default-sort-order", {{"sort-order-id", kLastAdded}});
    }
    if (next_.location != base_.location) Add("set-location", {{"location", next_.location}});
    AddSnapshots();
    AddProperties();
    return std::move(updates_);
  }

 private:
  static constexpr int kLastAdded = -1;

  void Add(const char* action, json fields) {
    fields["action"] = action;
    updates_.push_back(std::move(fields));
  }

  void AddSchemas() {
    int current = next_.current_schema_id;
    for (const iceberg::TableSchema& schema : next_.schemas) {
      if (std::ranges::count(base_.schemas, schema.id, &iceberg::TableSchema::id) > 0) continue;
      Add("add-schema", {{"schema", ToJson(schema)}, {"last-column-id", next_.last_column_id}});
      current = schema.id == next_.current_schema_id ? kLastAdded : next_.current_schema_id;
    }
    if (is_new_ || next_.current_schema_id != base_.current_schema_id)
      Add("set-current-schema", {{"schema-id", current}});
  }

  void AddSpecs() {
    int current = next_.default_spec_id;
    for (const iceberg::PartitionSpec& spec : next_.specs) {
      if (std::ranges::count(base_.specs, spec.id, &iceberg::PartitionSpec::id) > 0) {
        if (base_.SpecWithId(spec.id).fields == spec.fields) continue;
        throw Error(
            {.place = next_.location,
             .cause =
                 "a REST catalog cannot replace a column that the table is or was partitioned by",
             .fix = "drop the table, and run the command again"});
      }
      Add("add-spec", {{"spec", {{"spec-id", spec.id}, {"fields", ToJson(spec.fields)}}}});
      current = spec.id == next_.default_spec_id ? kLastAdded : next_.default_spec_id;
    }
    if (is_new_ || next_.default_spec_id != base_.default_spec_id)
      Add("set-default-spec", {{"spec-id", current}});
  }

  static std::set<std::int64_t> SnapshotIds(const iceberg::Metadata& metadata) {
    std::set<std::int64_t> ids;
    for (const iceberg::Snapshot& snapshot : metadata.snapshots) ids.insert(snapshot.id);
    return ids;
  }

  void AddSnapshots() {
    const std::set<std::int64_t> before = SnapshotIds(base_);
    const std::set<std::int64_t> after = SnapshotIds(next_);
    for (const iceberg::Snapshot& snapshot : next_.snapshots) {
      if (!before.contains(snapshot.id)) Add("add-snapshot", {{"snapshot", ToJson(snapshot)}});
    }
    for (const auto& [name, ref] : next_.refs) {
      if (base_.refs.contains(name) && base_.refs.at(name) == ref) continue;
      json fields = ToJson(ref);
      fields["ref-name"] = name;
      Add("set-snapshot-ref", std::move(fields));
    }
    for (const std::string& name : std::views::keys(base_.refs)) {
      if (!next_.refs.contains(name)) Add("remove-snapshot-ref", {{"ref-name", name}});
    }
    // Older servers take only one id in an update.
    for (const std::int64_t id : before) {
      if (!after.contains(id)) Add("remove-snapshots", {{"snapshot-ids", json::array({id})}});
    }
  }

  void AddProperties() {
    json changed = json::object();
    for (const auto& [name, value] : next_.properties) {
      if (FindProperty(base_.properties, name) != value) changed[name] = value;
    }
    json removed = json::array();
    for (const std::string& name : std::views::keys(base_.properties)) {
      if (!next_.properties.contains(name)) removed.push_back(name);
    }
    if (!changed.empty()) Add("set-properties", {{"updates", std::move(changed)}});
    if (!removed.empty()) Add("remove-properties", {{"removals", std::move(removed)}});
  }

  const iceberg::Metadata& base_;
  const iceberg::Metadata& next_;
  bool is_new_;
  json updates_ = json::array();
};

}  // namespace

json RestCommitBody(const iceberg::Metadata* base, const iceberg::Metadata& next) {
  if (base == nullptr) {
    return {{"requirements", json::array({json{{"type", "assert-create"}}})},
            {"updates", UpdateList(iceberg::Metadata(), next, /*is_new=*/true).Build()}};
  }
  return {{"requirements", RequirementsOf(*base, next)},
          {"updates", UpdateList(*base, next, /*is_new=*/false).Build()}};
}

}  // namespace forage
