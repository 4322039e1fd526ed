#include "iceberg/format/metadata.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <ranges>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"

namespace forage::iceberg {
namespace {

Error Lacks(std::string_view what, int id) {
  return Error({.cause = fmt::format("the table's metadata lacks its {} {}", what, id)});
}

}  // namespace

const TableSchema& Metadata::SchemaWithId(int id) const {
  const auto found = std::ranges::find(schemas, id, &TableSchema::id);
  if (found == schemas.end()) throw Lacks("schema", id);
  return *found;
}

const PartitionSpec& Metadata::SpecWithId(int id) const {
  const auto found = std::ranges::find(specs, id, &PartitionSpec::id);
  if (found == specs.end()) throw Lacks("partition spec", id);
  return *found;
}

const Snapshot* Metadata::FindSnapshot(std::int64_t id) const {
  for (const Snapshot& snapshot : std::views::reverse(snapshots)) {
    if (snapshot.id == id) return &snapshot;
  }
  return nullptr;
}

const Snapshot* Metadata::CurrentSnapshot() const {
  const auto main = refs.find(kMainBranch);
  return main == refs.end() ? nullptr : FindSnapshot(main->second.snapshot_id);
}

const Field* Metadata::FindField(int field_id) const {
  if (const Field* field = schema().FindField(field_id)) return field;
  for (const TableSchema& older : std::views::reverse(schemas)) {
    if (const Field* field = older.FindField(field_id)) return field;
  }
  return nullptr;
}

std::vector<const Snapshot*> Metadata::Ancestry(const Snapshot* snapshot) const {
  std::unordered_map<std::int64_t, const Snapshot*> unvisited;
  for (const Snapshot& each : snapshots) unvisited[each.id] = &each;
  std::vector<const Snapshot*> ancestry;
  while (snapshot != nullptr) {
    ancestry.push_back(snapshot);
    unvisited.erase(snapshot->id);
    const auto parent =
        snapshot->parent_id ? unvisited.find(*snapshot->parent_id) : unvisited.end();
    snapshot = parent == unvisited.end() ? nullptr : parent->second;
  }
  return ancestry;
}

std::vector<Type> Metadata::PartitionTypes(const PartitionSpec& spec) const {
  std::vector<Type> types;
  for (const PartitionField& field : spec.fields) {
    const Field* source = FindField(field.source_id);
    types.push_back(field.transform.ResultType(source != nullptr ? source->type : Type()));
  }
  return types;
}

std::int64_t Metadata::NumberProperty(std::string_view name, std::int64_t otherwise) const {
  const std::optional<std::string> text = FindProperty(properties, name);
  if (!text) return otherwise;
  if (const auto number = ParseInteger(Trim(*text))) return *number;
  throw Error({.cause = fmt::format("the table's property {} is {}, which is not a whole number",
                                    name, Quoted(*text)),
               .fix = "correct it with ALTER TABLE ... SET TBLPROPERTIES"});
}

void Metadata::MakeCurrent(std::int64_t snapshot_id, std::int64_t timestamp_ms) {
  refs[kMainBranch].snapshot_id = snapshot_id;
  snapshot_log.push_back({timestamp_ms, snapshot_id});
}

std::int64_t NowMillis() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

std::string RandomUuid() {
  std::string bytes(16, '\0');
  std::random_device random;
  std::ranges::generate(bytes, std::ref(random));
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);  // The version and the variant.
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
  return ValueText(bytes, {Kind::kUuid});
}

}  // namespace forage::iceberg
