#include "transfer/query.h"

#include <set>

namespace forage {

std::optional<Table> CatalogResolver::FindTable(const TableName& name) {
  std::optional<Table> table = catalog_.FindTable(name);
  if (table) found_.insert_or_assign(table->name, *table);
  return table;
}

std::vector<std::string> CatalogResolver::TableNames(const std::string& database) {
  return catalog_.ListTables(database);
}

// Only translating tells which tables to lock, and only under the locks does the translation
// hold. So it repeats until a translation needs no further lock.
void TranslateUnderSnapshot(const Store& store, const CatalogResolver& resolver,
                            std::optional<ReadSnapshot>& snapshot,
                            const std::function<void()>& translate) {
  for (std::set<Resource> held;;) {
    translate();
    const std::size_t held_before = held.size();
    for (const auto& entry : resolver.found()) held.insert(TableResource(entry.first));
    if (held.size() == held_before) return;
    snapshot.emplace(store, std::vector(held.begin(), held.end()));
  }
}

WarehouseQuery::WarehouseQuery(Warehouse& warehouse, const hiveql::Query& query,
                               const std::string& database, RowOrder order) {
  CatalogResolver resolver(warehouse.catalog(), database);
  TranslateUnderSnapshot(warehouse.store(), resolver, snapshot_, [&] {
    translated_ = TranslateQuery(query, resolver, {.default_partition_is_null = true});
  });
  rows_ =
      Engine(warehouse.settings(), warehouse.files(), warehouse.catalog()).Run(translated_, order);
}

}  // namespace forage
