#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "hiveql/analysis/translator.h"
#include "warehouse/warehouse.h"

namespace forage {

class JavaFunctions;
struct StandaloneJava;

// Finds tables in the catalog, and remembers those that it found.
class CatalogResolver : public hiveql::NameResolver {
 public:
  CatalogResolver(const Warehouse& warehouse, std::string database)
      : warehouse_(&warehouse), catalog_(&warehouse.catalog()), database_(std::move(database)) {}
  // This one finds only tables' present rows.
  CatalogResolver(Catalog& catalog, std::string database)
      : catalog_(&catalog), database_(std::move(database)) {}

  std::string CurrentDatabase() override { return database_; }
  std::optional<Table> FindTable(const TableName& name) override;
  std::vector<std::string> TableNames(const std::string& database) override;
  Table TableAt(const Table& table, const hiveql::TableVersion& version) override;
  std::shared_ptr<const hiveql::JavaFunction> FindJavaFunction(const std::string& database,
                                                               const std::string& name) override;

  // Until this is called, a call of a Java function is refused. `functions` must outlive the query.
  void AllowJava(JavaFunctions& functions) { java_ = &functions; }

  const std::map<TableName, Table>& found() const { return found_; }
  // Whether a table was asked for as of a time, which may have been relative to the present.
  bool has_resolved_time() const { return has_resolved_time_; }
  // The catalog in which it looks, which may be a snapshot's.
  Catalog& catalog() const { return *catalog_; }
  void UseCatalog(Catalog& catalog) { catalog_ = &catalog; }

 private:
  const Warehouse* warehouse_ = nullptr;
  Catalog* catalog_;
  std::string database_;
  std::map<TableName, Table> found_;
  bool has_resolved_time_ = false;
  JavaFunctions* java_ = nullptr;
  // By database and name, as the calls give them.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const hiveql::JavaFunction>>
      functions_;
};

// Calls `translate` until `snapshot` covers all the tables that `resolver` has found. The
// resolver then looks in the snapshot's catalog. A query with no table gets no snapshot.
void TranslateUnderSnapshot(const Store& store, CatalogResolver& resolver,
                            std::optional<ReadSnapshot>& snapshot,
                            const std::function<void()>& translate);

// An engine that reads the snapshot, if there is one.
Engine EngineOn(Settings settings, const Store& store, const std::optional<ReadSnapshot>& snapshot);

// For scripts outside a session: they have no settings, and run in the current folder.
ScriptContext ScriptContextOn(Warehouse& warehouse);

// One query's rows, for use outside the warehouse: a partition column is NULL in the default
// partition, whatever its type. Its tables stay as they were when it began. It runs scripts.
class WarehouseQuery {
 public:
  WarehouseQuery(Warehouse& warehouse, const hiveql::Query& query, const std::string& database,
                 RowOrder order);

  Source& rows() { return *rows_; }
  const hiveql::TranslatedQuery& translated() const { return translated_; }

 private:
  std::shared_ptr<StandaloneJava> java_;
  std::optional<ReadSnapshot> snapshot_;
  hiveql::TranslatedQuery translated_;
  std::unique_ptr<Source> rows_;
};

}  // namespace forage
