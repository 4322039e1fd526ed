#include "catalog/rest/rest_catalog.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "catalog/rest/rest_commit.h"
#include "catalog/temporary_catalog.h"
#include "catalog/uninterrupted.h"

namespace forage {
namespace {

class RestCatalog : public Catalog {
 public:
  RestCatalog(const Settings& settings, FileSystem& files)
      : client_(settings.catalog), io_(files, {}), warehouse_(Path::Parse(settings.warehouse)) {
    const RestAddress& address = client_.address();
    const std::string identity = Join({address.base_url, address.warehouse, address.prefix}, " ");
    control_folder_ = warehouse_ / fmt::format(".forage/rest-{:016x}", StableHash(identity));
  }

  Path ControlFolder() override { return control_folder_; }
  bool HoldsOnlyIceberg() const override { return true; }

  std::vector<std::string> ListDatabases() override {
    std::vector<std::string> names = objects_.Namespaces();
    const auto place = std::ranges::lower_bound(names, kDefaultDatabase);
    if (place == names.end() || *place != kDefaultDatabase) names.emplace(place, kDefaultDatabase);
    return names;
  }

  std::optional<Database> FindDatabase(std::string_view name) override {
    const std::string key(name);
    std::optional<Properties> properties = objects_.FindNamespace(key);
    if (!properties && name != kDefaultDatabase) return std::nullopt;
    return DatabaseOfNamespace(io_, key, std::move(properties).value_or(Properties()),
                               DefaultNamespaceLocation(warehouse_, key));
  }

  std::vector<std::string> ListTables(std::string_view database) override {
    return objects_.TableNames(std::string(database));
  }

  std::optional<Table> FindTable(const TableName& name) override {
    const std::optional<RestObjects::Pointer> pointer = objects_.FindTable(name);
    if (!pointer) return std::nullopt;
    Table table{.name = name, .kind = TableKind::kExternal};
    if (!pointer->failure.empty()) {
      DescribeAsUnread("", pointer->failure, table);
      return table;
    }
    DescribeFromPointer(io_, pointer->metadata_location, /*finds_location=*/true, table);
    if (pointer->is_managed && !table.location.IsRoot()) table.kind = TableKind::kManaged;
    table.properties.erase(kManagedProperty);
    return table;
  }

  std::vector<SurveyedTable> SurveyTables(std::string_view database) override {
    return SurveyOneByOne(*this, database, [&](const TableName& name) { return FindTable(name); });
  }

  std::vector<std::vector<std::string>> ListPartitionValues(const TableName& /*table*/) override {
    return {};
  }
  std::vector<Partition> ListPartitions(const TableName& /*table*/) override { return {}; }
  std::vector<Partition> FindPartitions(
      const TableName& /*table*/,
      const std::vector<std::vector<std::string>>& /*values*/) override {
    return {};
  }

  // The server chooses a namespace's location, so it must exist before a table is placed in it.
  void CheckMayChange(const TableName& name) override {
    if (name.database != kDefaultDatabase || has_default_namespace_) return;
    if (!objects_.FindNamespace(name.database))
      Apply({PutDatabase{{.name = name.database, .location = warehouse_}}});
    has_default_namespace_ = true;
  }

  void CheckMayHold(const Table& table) override {
    if (IsIceberg(table)) return;
    const bool is_view = table.kind == TableKind::kView;
    throw Error({.place = table.name.ToString(),
                 .cause = fmt::format("a REST catalog holds only Iceberg tables, and this is a {}",
                                      is_view ? "view" : "Hive table"),
                 .fix = is_view ? "write its query in a WITH clause"
                                : "use STORED BY ICEBERG, or --format iceberg"});
  }

  void Apply(const std::vector<CatalogChange>& changes) override {
    for (const CatalogChange& change : changes) {
      if (const auto* put = std::get_if<PutTable>(&change)) CheckMayHold(put->table);
    }
    const Uninterrupted uninterrupted(client_);
    ApplyToRest(client_, objects_, io_, warehouse_, changes);
  }

 private:
  RestClient client_;
  RestObjects objects_{client_};
  iceberg::FileIo io_;
  Path warehouse_;
  Path control_folder_;
  bool has_default_namespace_ = false;
};

}  // namespace

std::unique_ptr<Catalog> OpenRestCatalog(const Settings& settings, FileSystem& files) {
  return WithTemporaryDatabases(std::make_unique<RestCatalog>(settings, files), files);
}

std::string DescribeRestCatalog(const Settings& settings) {
  RestClient client(settings.catalog);
  return fmt::format("an Iceberg REST catalog with {}",
                     Counted(std::ssize(RestObjects(client).Namespaces()), "namespace"));
}

}  // namespace forage
