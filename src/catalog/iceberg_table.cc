#include "catalog/iceberg_table.h"

#include <algorithm>
#include <array>
#include <functional>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "iceberg/format/known_properties.h"

namespace forage {
namespace {

std::string SourceName(const iceberg::TableSchema& schema, int field_id) {
  std::vector<std::string> names;
  const std::vector<iceberg::Field>* fields = &schema.fields;
  for (const std::size_t position : schema.PathTo(field_id)) {
    names.push_back(ToLower((*fields)[position].name));
    fields = &(*fields)[position].type.fields;
  }
  return Join(names, ".");
}

// The summary counts deleted rows among the files' rows, and a row may be deleted twice.
std::optional<Statistics> StatisticsOf(const iceberg::Snapshot* snapshot) {
  if (snapshot == nullptr) return Statistics();
  const auto total = std::bind_front(iceberg::SummaryNumber, std::cref(*snapshot));
  const auto rows = total("total-records");
  const auto files = total("total-data-files");
  const auto bytes = total("total-files-size");
  if (!rows || !files || !bytes || total("total-delete-files") != 0) return std::nullopt;
  return Statistics{*rows, *files, *bytes};
}

}  // namespace

const StorageHandler& IcebergHandler() {
  static const StorageHandler kHandler = {
      .name = "Iceberg",
      .class_name = "org.apache.iceberg.mr.hive.HiveIcebergStorageHandler",
      .keyword = "ICEBERG",
      .serde = "org.apache.iceberg.mr.hive.HiveIcebergSerDe",
      .has_folder = true};
  return kHandler;
}

bool IsIceberg(const Table& table) {
  return FindProperty(table.properties, kStorageHandlerProperty) == IcebergHandler().class_name;
}

std::string MetadataLocationOf(const Table& table) {
  return FindProperty(table.properties, kMetadataLocationProperty).value_or("");
}

bool IsCatalogProperty(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {kMetadataLocationProperty, "previous_metadata_location", kTableTypeProperty,
       kStorageHandlerProperty, kFormatVersionProperty, "EXTERNAL", "transient_lastDdlTime",
       kVersionHintProperty});
  return std::ranges::count(kNames, name) > 0;
}

void DescribeIcebergTable(const iceberg::Metadata& metadata, const std::string& metadata_location,
                          Table& table) {
  table.format = {.serde = IcebergHandler().serde};
  table.columns = ToHiveSchema(metadata.schema());
  table.partition_columns.clear();
  table.partitioning.clear();
  for (const iceberg::PartitionField& field : metadata.spec().fields) {
    if (field.transform.kind == iceberg::Transform::Kind::kVoid) continue;
    table.partitioning.push_back(
        {field.transform.ToString(), SourceName(metadata.schema(), field.source_id)});
  }
  table.statistics = StatisticsOf(metadata.CurrentSnapshot());
  table.properties = metadata.properties;
  table.properties[kStorageHandlerProperty] = IcebergHandler().class_name;
  table.properties[kTableTypeProperty] = "ICEBERG";
  table.properties[kFormatVersionProperty] = std::to_string(metadata.format_version);
  table.properties[kMetadataLocationProperty] = metadata_location;
}

}  // namespace forage
