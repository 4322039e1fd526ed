#include "catalog/catalog.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "catalog/iceberg_pointer.h"

namespace forage {

std::optional<Partition> Catalog::FindPartition(const TableName& table,
                                                const std::vector<std::string>& values) {
  std::vector<Partition> found = FindPartitions(table, {values});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

std::vector<std::string> Catalog::ListViews(std::string_view database) {
  std::vector<std::string> names;
  for (const SurveyedTable& entry : SurveyTables(database)) {
    if (entry.table.kind == TableKind::kView) names.push_back(entry.table.name.table);
  }
  return names;
}

bool Catalog::AnyPartition(const TableName& table,
                           const std::function<bool(const Partition&)>& test) {
  return std::ranges::any_of(ListPartitions(table), test);
}

Database Catalog::GetDatabase(std::string_view name) {
  if (auto database = FindDatabase(name)) return *std::move(database);
  throw Error({.cause = "there is no database " + Quoted(name),
               .fix = NearNameHint(name, ListDatabases(), "create it with CREATE DATABASE")});
}

Table Catalog::GetTable(const TableName& name) {
  if (auto table = FindTable(name)) {
    CheckMetadataWasRead(*table);
    return *std::move(table);
  }
  GetDatabase(name.database);
  throw Error({.cause = "there is no table " + Quoted(name.ToString()),
               .fix = NearNameHint(name.table, ListTables(name.database),
                                   "'forage tables' lists those that exist")});
}

}  // namespace forage
