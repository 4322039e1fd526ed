#include "commit/undoing.h"

#include <map>
#include <set>

namespace forage {
namespace {

struct TouchedTable {
  bool is_dropped = false;
  std::set<std::vector<std::string>> partitions;
};

void UndoTable(Catalog& catalog, const TableName& name, TouchedTable touched,
               std::vector<CatalogChange>& undo) {
  std::optional<Table> table = catalog.FindTable(name);
  if (!table) {
    undo.emplace_back(DropTable{name});
    return;
  }
  undo.emplace_back(PutTable{*std::move(table)});
  if (!touched.is_dropped && touched.partitions.empty()) return;
  for (Partition& partition :
       touched.is_dropped
           ? catalog.ListPartitions(name)
           : catalog.FindPartitions(name, {touched.partitions.begin(), touched.partitions.end()})) {
    touched.partitions.erase(partition.values);
    undo.emplace_back(PutPartition{name, std::move(partition)});
  }
  for (const auto& values : touched.partitions) undo.emplace_back(DropPartition{name, values});
}

}  // namespace

std::vector<CatalogChange> ChangesThatUndo(Catalog& catalog,
                                           const std::vector<CatalogChange>& changes) {
  std::vector<CatalogChange> undo;
  std::map<TableName, TouchedTable> tables;
  for (const CatalogChange& change : changes) {
    if (const auto* put = std::get_if<PutTable>(&change)) tables.try_emplace(put->table.name);
    if (const auto* drop = std::get_if<DropTable>(&change)) tables[drop->name].is_dropped = true;
    if (const auto* put = std::get_if<PutPartition>(&change))
      tables[put->table].partitions.insert(put->partition.values);
    if (const auto* drop = std::get_if<DropPartition>(&change))
      tables[drop->table].partitions.insert(drop->values);
    if (const auto* drop = std::get_if<DropDatabase>(&change)) {
      if (auto database = catalog.FindDatabase(drop->name))
        undo.emplace_back(PutDatabase{*database});
      for (const std::string& name : catalog.ListFunctions(drop->name)) {
        if (auto function = catalog.FindFunction(drop->name, name))
          undo.emplace_back(PutFunction{*std::move(function)});
      }
    }
  }
  for (auto& [name, touched] : tables) {
    if (!IsTemporaryDatabase(name.database)) UndoTable(catalog, name, std::move(touched), undo);
  }
  return undo;
}

}  // namespace forage
