#include "dashboard/warehouse_pages.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secret_mask.h"
#include "base/text.h"
#include "dashboard/json.h"
#include "dashboard/site.h"
#include "transfer/sync/sync_status.h"
#include "transfer/table/import_plan.h"
#include "warehouse/table_files.h"

namespace forage::dashboard {
namespace {

constexpr std::size_t kPartitionsShownMax = 1000;

Json FolderJson(const std::string& name, const FolderContents& contents) {
  return {{"name", name},
          {"rows", contents.rows ? Json(*contents.rows) : Json()},
          {"files", contents.files},
          {"bytes", contents.bytes},
          {"changed", contents.modified_seconds}};
}

Json TableSummaryJson(const TableReport& report) {
  Json json = FolderJson(report.table.name.ToString(), report.total);
  json["format"] = FormatLabel(report.table);
  json["partitions"] = report.partitions.size();
  if (!report.is_measured) json["unmeasured"] = true;
  return json;
}

}  // namespace

SharedContent TableList(const Settings& settings) {
  Warehouse warehouse(settings);
  Json list = Json::array();
  InspectTables(warehouse, warehouse.catalog().ListDatabases(),
                [&](const TableReport& report) { list.push_back(TableSummaryJson(report)); });
  return JsonContent(list);
}

// It leaves out the table's properties, where Hive's users keep passwords.
SharedContent TableDetails(const Settings& settings, const TableName& name) {
  Warehouse warehouse(settings);
  if (!warehouse.catalog().FindTable(name)) throw NotFound("table " + Quoted(name.ToString()));
  const TableReport report = InspectTable(warehouse, name);
  const Table& table = report.table;
  Json json = TableSummaryJson(report);
  json["comment"] = table.properties.contains("comment") ? table.properties.at("comment") : "";
  json["view_text"] = SecretMask().HideCredentials(table.view_text);
  for (const Schema* columns : {&table.columns, &table.partition_columns}) {
    for (const Column& column : *columns) {
      json["columns"].push_back({{"name", column.name},
                                 {"type", column.type.ToString()},
                                 {"comment", column.comment},
                                 {"is_partition", DecidesPartition(table, column.name)}});
    }
  }
  Json& partitions = json["last_partitions"] = Json::array();
  for (auto last = report.partitions.rbegin();
       last != report.partitions.rend() && partitions.size() < kPartitionsShownMax; ++last) {
    partitions.push_back(FolderJson(PercentDecode(last->name), last->contents));
  }
  return JsonContent(json);
}

SharedContent SyncList(const Settings& settings) {
  Json syncs = SyncStatuses(Warehouse(settings).store());
  const auto hide_paths = [](Json& text) { text = WithoutPaths(text.get<std::string>()); };
  for (Json& sync : syncs) {
    hide_paths(sync["error"]);
    for (Json& table : sync["tables"]) hide_paths(table["reason"]);
  }
  return JsonContent(syncs);
}

TableName TableNameInUrl(const std::string& text) {
  try {
    TableName name = TableName::Parse(text);
    CheckObjectName(name.database);
    CheckObjectName(name.table);
    if (!IsTemporaryDatabase(name.database)) return name;
  } catch (const Error& error) {
    throw HttpError(404, error.text());
  }
  throw NotFound("table " + Quoted(text));
}

Panel PanelOfTable(const TableName& name) {
  return {.type = "table",
          .query = {.sql = fmt::format("SELECT * FROM `{}`", name.table),
                    .place = name.ToString(),
                    .database = name.database},
          .page_size = 20,
          .is_searchable = true};
}

}  // namespace forage::dashboard
