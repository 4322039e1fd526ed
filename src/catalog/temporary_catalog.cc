#include "catalog/temporary_catalog.h"

#include <algorithm>

#include "catalog/sqlite_catalog.h"

namespace forage {
namespace {

struct DatabaseOfChange {
  const std::string& operator()(const PutDatabase& put) const { return put.database.name; }
  const std::string& operator()(const DropDatabase& drop) const { return drop.name; }
  const std::string& operator()(const PutTable& put) const { return put.table.name.database; }
  const std::string& operator()(const DropTable& drop) const { return drop.name.database; }
  const std::string& operator()(const PutPartition& put) const { return put.table.database; }
  const std::string& operator()(const DropPartition& drop) const { return drop.table.database; }
  const std::string& operator()(const PutFunction& put) const { return put.function.database; }
  const std::string& operator()(const DropFunction& drop) const { return drop.database; }
};

class CatalogWithTemporaryDatabases : public Catalog {
 public:
  CatalogWithTemporaryDatabases(std::unique_ptr<Catalog> shared, FileSystem& files)
      : shared_(std::move(shared)), temporary_(OpenSqliteCatalog(":memory:", Path(), files)) {}

  Path ControlFolder() override { return shared_->ControlFolder(); }
  bool IsShared() const override { return true; }
  std::optional<HiveRelease> Release() override { return shared_->Release(); }
  HiveTransactions* Transactions() override { return shared_->Transactions(); }
  bool HoldsOnlyIceberg() const override { return shared_->HoldsOnlyIceberg(); }

  std::vector<std::string> ListDatabases() override {
    std::vector<std::string> names = shared_->ListDatabases();
    std::ranges::copy_if(temporary_->ListDatabases(), std::back_inserter(names),
                         IsTemporaryDatabase);
    std::ranges::sort(names);
    return names;
  }

  std::optional<Database> FindDatabase(std::string_view name) override {
    return For(name).FindDatabase(name);
  }
  std::vector<std::string> ListTables(std::string_view database) override {
    return For(database).ListTables(database);
  }
  std::optional<Table> FindTable(const TableName& name) override {
    return For(name.database).FindTable(name);
  }
  std::vector<SurveyedTable> SurveyTables(std::string_view database) override {
    return For(database).SurveyTables(database);
  }
  std::vector<std::vector<std::string>> ListPartitionValues(const TableName& table) override {
    return For(table.database).ListPartitionValues(table);
  }
  std::vector<Partition> ListPartitions(const TableName& table) override {
    return For(table.database).ListPartitions(table);
  }
  std::vector<Partition> FindPartitions(
      const TableName& table, const std::vector<std::vector<std::string>>& values) override {
    return For(table.database).FindPartitions(table, values);
  }
  std::vector<std::string> ListFunctions(std::string_view database) override {
    return For(database).ListFunctions(database);
  }
  std::optional<FunctionDefinition> FindFunction(std::string_view database,
                                                 std::string_view name) override {
    return For(database).FindFunction(database, name);
  }
  void CheckMayChange(const TableName& name) override { For(name.database).CheckMayChange(name); }
  void CheckMayHold(const Table& table) override { For(table.name.database).CheckMayHold(table); }
  void CheckMayHoldPartition(const Table& table, const std::vector<std::string>& values) override {
    For(table.name.database).CheckMayHoldPartition(table, values);
  }

  void Apply(const std::vector<CatalogChange>& changes) override {
    const auto is_temporary = [](const CatalogChange& change) {
      return IsTemporaryDatabase(std::visit(DatabaseOfChange(), change));
    };
    if (std::ranges::none_of(changes, is_temporary)) return shared_->Apply(changes);
    std::vector<CatalogChange> shared;
    std::vector<CatalogChange> temporary;
    std::ranges::partition_copy(changes, std::back_inserter(temporary), std::back_inserter(shared),
                                is_temporary);
    shared_->Apply(shared);
    temporary_->Apply(ForThisProcess(std::move(temporary)));
  }

 private:
  Catalog& For(std::string_view database) {
    return IsTemporaryDatabase(std::string(database)) ? *temporary_ : *shared_;
  }

  // A dead session's commit finds its database gone, and the tables that it would swap.
  std::vector<CatalogChange> ForThisProcess(std::vector<CatalogChange> changes) {
    std::vector<CatalogChange> databases;
    for (CatalogChange& change : changes) {
      auto* put = std::get_if<PutTable>(&change);
      if (put == nullptr || temporary_->FindDatabase(put->table.name.database)) continue;
      databases.emplace_back(PutDatabase{{.name = put->table.name.database}});
      put->replaces.clear();
    }
    changes.insert(changes.begin(), databases.begin(), databases.end());
    return changes;
  }

  std::unique_ptr<Catalog> shared_;
  std::unique_ptr<Catalog> temporary_;
};

}  // namespace

std::unique_ptr<Catalog> WithTemporaryDatabases(std::unique_ptr<Catalog> shared,
                                                FileSystem& files) {
  return std::make_unique<CatalogWithTemporaryDatabases>(std::move(shared), files);
}

}  // namespace forage
