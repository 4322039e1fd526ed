#include "catalog/metastore/metastore_iceberg.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "catalog/metastore/metastore_text.h"

namespace forage {
namespace {

// Hive's DROP TABLE heeds the first. The second tells it from the one that Iceberg's library sets
// for every table with gc.enabled.
constexpr std::array kOwnershipMarks = {"external.table.purge", kManagedProperty};

// Iceberg's library copies these from the metadata, for people to read. They would go stale.
constexpr auto kCopiedParameters = std::to_array(
    {"current-schema", "current-snapshot-id", "current-snapshot-summary", "default-partition-spec",
     "current-snapshot-timestamp-ms", "snapshot-count", "default-sort-order", kEscapedProperty});

// The metadata has them all, so the Metastore gets only those that any of its databases can hold.
bool IsWorthShowing(const Properties::value_type& property) {
  const auto& [name, value] = property;
  constexpr std::size_t kNameBytesMax = 256;
  return name == "comment" ||
         (!name.starts_with("forage.") && !IsCatalogProperty(name) && IsAsciiText(name + value) &&
          name != "transactional" && name != kOwnershipMarks[0] && name.size() <= kNameBytesMax &&
          value.size() <= kStoredTextMax);
}

StorageFormat FormatForHive(bool has_iceberg) {
  if (has_iceberg) {
    return {IcebergHandler().serde, "org.apache.iceberg.mr.hive.HiveIcebergInputFormat",
            "org.apache.iceberg.mr.hive.HiveIcebergOutputFormat"};
  }
  // These classes are abstract, so a Hive without Iceberg fails rather than read the folder.
  return {StorageFormat::Of(FileFormat::kText).serde, "org.apache.hadoop.mapred.FileInputFormat",
          "org.apache.hadoop.mapred.FileOutputFormat"};
}

}  // namespace

std::string IcebergPointerIn(const thrift::Value& table) {
  const Properties parameters = table[table_field::kParameters].ToMap();
  if (!EqualsIgnoreCase(FindProperty(parameters, kTableTypeProperty).value_or(""), "iceberg"))
    return "";
  return FindProperty(parameters, kMetadataLocationProperty).value_or("");
}

SurveyedTable MetastoreIcebergTables::Outline(const thrift::Value& object) const {
  SurveyedTable surveyed = objects_.ToTable(object);
  Table& table = surveyed.table;
  if (HasFlag(table, kManagedProperty)) table.kind = TableKind::kManaged;
  surveyed.obstacle.clear();
  if (table.location.IsRoot()) {
    table.kind = TableKind::kExternal;
    surveyed.obstacle = "it is not on forage's file system";
  }
  surveyed.has_folder = !table.location.IsRoot();
  table.format = {.serde = IcebergHandler().serde};
  table.properties[kStorageHandlerProperty] = IcebergHandler().class_name;
  return surveyed;
}

Table MetastoreIcebergTables::ToTable(const thrift::Value& object) const {
  Table table = Outline(object).table;
  DescribeFromPointer(io_, IcebergPointerIn(object), /*finds_location=*/false, table);
  return table;
}

Table MetastoreIcebergTables::AsHiveTable(Table table, const thrift::Value& present) const {
  const std::string before = IcebergPointerIn(present);
  Properties parameters;
  if (!before.empty()) {
    parameters = PlainProperties(present[table_field::kParameters].ToMap());
    for (const Properties::value_type& old : ToTable(present).properties) {
      if (IsWorthShowing(old)) parameters.erase(old.first);
    }
    for (const char* name : kCopiedParameters) parameters.erase(name);
    if (before != MetadataLocationOf(table)) parameters["previous_metadata_location"] = before;
  }
  const bool has_iceberg =
      table.properties.contains("engine.hive.enabled")
          ? HasFlag(table, "engine.hive.enabled")
          : parameters.contains(kStorageHandlerProperty) || client_.Release() >= HiveRelease::k4;
  parameters.erase(kStorageHandlerProperty);
  if (has_iceberg) parameters[kStorageHandlerProperty] = IcebergHandler().class_name;
  for (const Properties::value_type& property : table.properties) {
    if (IsWorthShowing(property)) parameters[property.first] = property.second;
  }
  parameters[kTableTypeProperty] = "ICEBERG";
  parameters[kMetadataLocationProperty] = MetadataLocationOf(table);
  if (before.empty() || Outline(present).table.kind != table.kind) {
    for (const char* mark : kOwnershipMarks) {
      parameters.erase(mark);
      if (table.kind == TableKind::kManaged) parameters[mark] = "TRUE";
    }
  }
  table.kind = TableKind::kExternal;
  table.format = FormatForHive(has_iceberg);
  table.properties = std::move(parameters);
  return table;
}

}  // namespace forage
