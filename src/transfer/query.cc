#include "transfer/query.h"

#include "catalog/iceberg_pointer.h"

#include <algorithm>
#include <set>

#include "engine/scripts/script_context.h"
#include "transfer/java_functions.h"
#include "transfer/resources.h"
#include "warehouse/table_store.h"

namespace forage {

std::optional<Table> CatalogResolver::FindTable(const TableName& name) {
  std::optional<Table> table = catalog_->FindTable(name);
  if (table) CheckMetadataWasRead(*table);
  if (table) found_.insert_or_assign(table->name, *table);
  return table;
}

std::vector<std::string> CatalogResolver::TableNames(const std::string& database) {
  return catalog_->ListTables(database);
}

Table CatalogResolver::TableAt(const Table& table, const hiveql::TableVersion& version) {
  if (warehouse_ == nullptr) return NameResolver::TableAt(table, version);
  has_resolved_time_ |= version.kind == hiveql::TableVersion::Kind::kTime;
  return StoreOf(table).TableAt(warehouse_->settings(), warehouse_->files(), *catalog_, table,
                                version);
}

std::shared_ptr<const hiveql::JavaFunction> CatalogResolver::FindJavaFunction(
    const std::string& database, const std::string& name) {
  if (const auto known = functions_.find({database, name}); known != functions_.end())
    return known->second;
  const auto definition = FindJavaDefinition(java_, *catalog_, database_, database, name);
  if (definition && java_ == nullptr) {
    throw Error({.cause = definition->FullName() + "() runs in Java, which is not supported here",
                 .fix = "store its results in a table, and read that"});
  }
  return functions_[{database, name}] = definition ? java_->Load(*definition) : nullptr;
}

// Only translating tells which tables a query reads, and only under their snapshot does the
// translation hold. So it repeats until a translation finds no further table.
void TranslateUnderSnapshot(const Store& store, CatalogResolver& resolver,
                            std::optional<ReadSnapshot>& snapshot,
                            const std::function<void()>& translate) {
  for (std::set<Resource> held;;) {
    translate();
    const std::size_t held_before = held.size();
    std::vector<Path> folders;
    for (const auto& [name, table] : resolver.found()) {
      held.insert(TableResource(name));
      std::ranges::move(FolderOf(table), std::back_inserter(folders));
    }
    if (held.size() == held_before) return;
    snapshot.emplace(store, std::vector(held.begin(), held.end()), folders);
    resolver.UseCatalog(snapshot->catalog());
  }
}

Engine EngineOn(Settings settings, const Store& store,
                const std::optional<ReadSnapshot>& snapshot) {
  if (!snapshot) return {std::move(settings), store.files, store.catalog};
  return {std::move(settings), snapshot->files(), snapshot->catalog()};
}

ScriptContext ScriptContextOn(Warehouse& warehouse) {
  return {.fetch = [fetched = std::make_shared<AddedResources>(warehouse)](const std::string& url) {
    fetched->Add(ResourceKind::kFile, url);
    return fetched->WorkingFolder() / Path::Parse(url).Name();
  }};
}

WarehouseQuery::WarehouseQuery(Warehouse& warehouse, const hiveql::Query& query,
                               const std::string& database, RowOrder order) {
  java_ = std::make_shared<StandaloneJava>(warehouse);
  CatalogResolver resolver(warehouse, database);
  resolver.AllowJava(java_->functions);
  TranslateUnderSnapshot(warehouse.store(), resolver, snapshot_, [&] {
    translated_ = TranslateQuery(query, resolver, {.default_partition_is_null = true});
  });
  Engine engine = EngineOn(warehouse.settings(), warehouse.store(), snapshot_);
  engine.AllowScripts(ScriptContextOn(warehouse));
  rows_ = engine.Run(translated_, order);
}

}  // namespace forage
