#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "warehouse/warehouse.h"

// What can be told of a table from its folders, without reading a row.
namespace forage {

struct FolderContents {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::optional<std::int64_t> rows;   // Unknown once files were added or changed by other means.
  std::int64_t modified_seconds = 0;  // Of the newest file.
};

FolderContents InspectFolder(FileSystem& files, const Path& folder,
                             const std::optional<Statistics>& recorded);

// What a storage handler adds to `forage describe`.
struct TableFact {
  std::string key;    // In JSON.
  std::string label;  // In text.
  std::string value;
};

struct PartitionReport {
  std::string name;
  std::vector<std::string> values;
  Path location;
  FolderContents contents;
};

struct TableReport {
  Table table;
  FolderContents total;
  std::vector<PartitionReport> partitions;
  bool is_measured = true;  // Otherwise `total` and `partitions` are unknown.
  std::vector<TableFact> facts;
};

TableReport InspectTable(Warehouse& warehouse, const Table& table);
// The same under a snapshot of its own.
TableReport InspectTable(Warehouse& warehouse, const TableName& name);

// Each table of the databases, under a snapshot of its own. Temporary ones are left out. Of a
// shared catalog, those that forage cannot read are not measured, nor any if there are hundreds.
void InspectTables(Warehouse& warehouse, const std::vector<std::string>& databases,
                   const std::function<void(const TableReport&)>& visit);

// As after PARTITIONED BY SPEC, without the parentheses.
std::string PartitioningText(const std::vector<PartitionTransform>& partitioning);

// The default one, unless an Iceberg table that was renamed or dropped has left its files there.
Path NewTableLocation(FileSystem& files, const Database& database, const std::string& table);

// "parquet", "view" and so on, or "other".
std::string FormatLabel(const Table& table);

// Whether any data file of the table, or of its partitions, is not empty.
bool HoldsData(Warehouse& warehouse, const Table& table);

// The name by which another program's log or index shows that it lists the folder's files.
std::optional<std::string> FileLogIn(FileSystem& files, const Path& folder);

}  // namespace forage
