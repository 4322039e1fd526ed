#include "warehouse/table_files.h"

#include <algorithm>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/format_table.h"
#include "warehouse/acid/acid_folders.h"
#include "warehouse/iceberg_folders.h"
#include "warehouse/table_store.h"

namespace forage {
namespace {

// Each costs a lock, a few calls, and a listing for each of its partitions.
constexpr std::size_t kMeasuredSharedTablesMax = 200;

// Nothing if it has been dropped since it was listed.
std::optional<TableReport> InspectUnderSnapshot(Warehouse& warehouse, const Table& listed) {
  const ReadSnapshot snapshot(warehouse.store(), {TableResource(listed.name)}, FolderOf(listed));
  Warehouse frozen = warehouse.AsOf(snapshot);
  try {
    const std::optional<Table> table = frozen.catalog().FindTable(listed.name);
    return table ? std::optional(InspectTable(frozen, *table)) : std::nullopt;
  } catch (const Error&) {
    // Its folder may be another user's, or its metadata damaged.
    if ((!warehouse.catalog().IsShared() && IsNativeTable(listed)) || IsCancelled()) throw;
    return TableReport{.table = listed, .is_measured = false};
  }
}

}  // namespace

FolderContents InspectFolder(FileSystem& files, const Path& folder,
                             const std::optional<Statistics>& recorded) {
  FolderContents contents;
  const std::optional<FileInfo> location = files.Stat(folder);
  if (!location) return {.rows = 0};
  for (const FileInfo& file :
       location->is_folder ? files.ListDataFiles(folder) : std::vector{*location}) {
    ++contents.files;
    contents.bytes += file.size_bytes;
    contents.modified_seconds = std::max(contents.modified_seconds, file.modified_seconds);
  }
  if (contents.bytes == 0) {
    contents.rows = 0;
  } else if (recorded && recorded->files == contents.files && recorded->bytes == contents.bytes) {
    contents.rows = recorded->rows;
  }
  return contents;
}

TableReport InspectTable(Warehouse& warehouse, const Table& table) {
  if (table.kind == TableKind::kView) return {.table = table};
  return StoreOf(table).Inspect(warehouse, table);
}

TableReport InspectTable(Warehouse& warehouse, const TableName& name) {
  const ReadSnapshot snapshot(warehouse.store(), name);
  Warehouse frozen = warehouse.AsOf(snapshot);
  return InspectTable(frozen, frozen.catalog().GetTable(name));
}

std::string PartitioningText(const std::vector<PartitionTransform>& partitioning) {
  std::vector<std::string> fields;
  fields.reserve(partitioning.size());
  for (const PartitionTransform& field : partitioning) fields.push_back(field.ToString());
  return Join(fields, ", ");
}

Path NewTableLocation(FileSystem& files, const Database& database, const std::string& table) {
  Path location = Warehouse::DefaultLocation(database, table);
  // No table's name has a hyphen.
  for (int number = 2; IsIcebergFolder(files, location); ++number)
    location = Warehouse::DefaultLocation(database, table + '-' + std::to_string(number));
  return location;
}

std::string FormatLabel(const Table& table) {
  if (const StorageHandler* handler = HandlerOf(table)) return ToLower(handler->name);
  if (const BlockFormat* blocks = BlocksOf(table.format)) return std::string(blocks->name);
  try {
    return std::string(table.kind == TableKind::kView ? "view" : FormatName(table.format.Kind()));
  } catch (const Error&) {
    return "other";
  }
}

void InspectTables(Warehouse& warehouse, const std::vector<std::string>& databases,
                   const std::function<void(const TableReport&)>& visit) {
  std::vector<SurveyedTable> tables;
  for (const std::string& database : databases) {
    if (IsTemporaryDatabase(database)) continue;
    std::ranges::move(warehouse.catalog().SurveyTables(database), std::back_inserter(tables));
  }
  const bool measures =
      !warehouse.catalog().IsShared() || tables.size() <= kMeasuredSharedTablesMax;
  for (SurveyedTable& entry : tables) {
    if (!measures || !entry.obstacle.empty()) {
      visit({.table = std::move(entry.table), .is_measured = false});
    } else if (const auto report = InspectUnderSnapshot(warehouse, entry.table)) {
      visit(*report);
    }
  }
}

bool HoldsData(Warehouse& warehouse, const Table& table) {
  if (HandlerOf(table) != nullptr) {
    if (table.statistics) return table.statistics->rows > 0;
    const FolderContents total = InspectTable(warehouse, table).total;
    return total.rows.value_or(total.bytes) > 0;
  }
  const auto holds_data = [&](const Path& folder) {
    return InspectFolder(warehouse.files(), folder, std::nullopt).bytes > 0;
  };
  if (table.partition_columns.empty()) return holds_data(table.location);
  return warehouse.catalog().AnyPartition(
      table.name, [&](const Partition& partition) { return holds_data(partition.location); });
}

std::optional<std::string> FileLogIn(FileSystem& files, const Path& folder) {
  for (const char* name :
       {"_spark_metadata", "_delta_log", ".hoodie", "_metadata", "_orc_acid_version"}) {
    if (files.Exists(folder / name)) return name;
  }
  if (IsIcebergFolder(files, folder)) return "metadata";
  return FindAcidFolder(files, files.List(folder));
}

}  // namespace forage
