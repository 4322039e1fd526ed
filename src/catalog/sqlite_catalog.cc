#include "catalog/sqlite_catalog.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/avro_table.h"
#include "catalog/documents.h"
#include "catalog/home_roots.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "catalog/jdbc_tables.h"

namespace forage {
namespace {

constexpr int kCatalogVersion = 1;

constexpr const char* kCatalogSchema = R"(
  CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS schemas (id INTEGER PRIMARY KEY, columns TEXT NOT NULL UNIQUE);
  CREATE TABLE IF NOT EXISTS databases (name TEXT PRIMARY KEY, document TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS tables (
    database TEXT, name TEXT, document TEXT NOT NULL, PRIMARY KEY (database, name));
  CREATE TABLE IF NOT EXISTS partitions (
    database TEXT, table_name TEXT, partition_values TEXT, document TEXT NOT NULL,
    PRIMARY KEY (database, table_name, partition_values));
)";

// Made with the first function, so a catalog that has none stays as it is.
constexpr const char* kFunctionsSchema = R"(
  CREATE TABLE IF NOT EXISTS functions (
    database TEXT, name TEXT, document TEXT NOT NULL, PRIMARY KEY (database, name));
)";

std::vector<std::string> SortedUnion(const std::vector<std::string>& ours,
                                     const std::vector<std::string>& theirs) {
  std::set<std::string> names(ours.begin(), ours.end());
  names.insert(theirs.begin(), theirs.end());
  return {names.begin(), names.end()};
}

// A table that is only registered does not count, as another program may have done that.
bool HasMadeASwap(const std::vector<CatalogChange>& changes, const RemainingChanges& remaining) {
  return std::ranges::any_of(changes, [&](const CatalogChange& change) {
    const auto* put = std::get_if<PutTable>(&change);
    return put != nullptr && !put->replaces.empty() &&
           std::ranges::count(remaining.swapped, put->table.name) > 0;
  });
}

// The table `iceberg_tables` says which Iceberg tables exist, and has their pointers. Their rows in
// `tables` add what only forage knows, and save reading the metadata while the pointers agree.
class SqliteCatalog : public Catalog {
 public:
  SqliteCatalog(const std::filesystem::path& file, Path warehouse, FileSystem& files)
      : file_(file), warehouse_(std::move(warehouse)), files_(files) {
    CreateOrCheckVersion();
    jdbc_.Create();
    if (file != ":memory:") roots_.Load();
  }

  std::vector<std::string> FormerRoots() override { return roots_.former(); }

  std::vector<TableName> DisplacedTables() override {
    std::vector<std::string> abandoned = roots_.Abandoned();
    if (abandoned.empty()) return {};
    const iceberg::FileIo as_written(files_, {});
    const iceberg::FileIo as_moved(files_, std::move(abandoned));
    std::vector<TableName> names;
    for (const auto& [name, pointer] : jdbc_.LocalPointers()) {
      if (as_moved.Resolve(pointer) != as_written.Resolve(pointer)) names.push_back(name);
    }
    return names;
  }

  Path ControlFolder() override {
    return Path::Parse(Texts("SELECT value FROM facts WHERE name = 'control_folder'", {}).at(0));
  }

  std::vector<std::string> ListDatabases() override {
    return SortedUnion(Texts("SELECT name FROM databases UNION SELECT 'default'", {}),
                       jdbc_.Namespaces());
  }

  std::optional<Database> FindDatabase(std::string_view name) override {
    auto database =
        FindOne<Database>("SELECT document FROM databases WHERE name = ?", {std::string(name)});
    if (name != kDefaultDatabase) return database ? database : OthersDatabase(std::string(name));
    // Its location follows the setting.
    if (!database) database = {.name = std::string(name), .comment = "Default Hive database"};
    database->location = warehouse_;
    return database;
  }

  std::vector<std::string> ListTables(std::string_view database) override {
    const std::string name(database);
    return SortedUnion(Texts("SELECT name FROM tables WHERE database = ?", {name}),
                       jdbc_.TableNames(name));
  }

  std::optional<Table> FindTable(const TableName& name) override {
    std::optional<Table> table = StoredTable(name);
    if (table) RefreshAvroColumns(files_, *table);
    return table;
  }

  std::vector<SurveyedTable> SurveyTables(std::string_view database) override {
    return SurveyOneByOne(*this, database,
                          [&](const TableName& name) { return StoredTable(name); });
  }

  std::vector<std::vector<std::string>> ListPartitionValues(const TableName& table) override {
    auto values = Documents<std::vector<std::string>>(
        "SELECT partition_values FROM partitions WHERE database = ? AND table_name = ?",
        {table.database, table.table});
    std::ranges::sort(values);
    return values;
  }

  std::vector<Partition> ListPartitions(const TableName& table) override {
    auto partitions =
        Partitions("SELECT document FROM partitions WHERE database = ? AND table_name = ?",
                   {table.database, table.table});
    std::ranges::sort(partitions, {}, &Partition::values);
    return partitions;
  }

  std::vector<Partition> FindPartitions(
      const TableName& table, const std::vector<std::vector<std::string>>& values) override {
    std::vector<Partition> partitions;
    for (const std::vector<std::string>& one : std::set(values.begin(), values.end())) {
      std::ranges::move(
          Partitions("SELECT document FROM partitions"
                     " WHERE database = ? AND table_name = ? AND partition_values = ?",
                     {table.database, table.table, DocumentText(one)}),
          std::back_inserter(partitions));
    }
    return partitions;
  }

  std::vector<std::string> ListFunctions(std::string_view database) override {
    if (!HasFunctions()) return {};
    return Texts("SELECT name FROM functions WHERE database = ? ORDER BY name",
                 {std::string(database)});
  }

  std::optional<FunctionDefinition> FindFunction(std::string_view database,
                                                 std::string_view name) override {
    if (!HasFunctions()) return std::nullopt;
    return FindOne<FunctionDefinition>(
        "SELECT document FROM functions WHERE database = ? AND name = ?",
        {std::string(database), std::string(name)});
  }

  void Apply(const std::vector<CatalogChange>& changes) override {
    if (changes.empty()) return;
    last_stored_.reset();
    if (InvolvesIceberg(changes)) jdbc_.CheckCreated();
    file_.Write([&] {
      const RemainingChanges remaining = CompareChanges(
          Io(), changes, [&](const TableName& name) { return jdbc_.PointerOf(name); });
      // Its changes are made all together, so one swap that is made shows a repetition.
      if (HasMadeASwap(changes, remaining)) return;
      remaining.ThrowIfAnyIsLost();
      for (const CatalogChange* change : remaining.changes) {
        std::visit([&](const auto& fields) { Make(fields); }, *change);
      }
    });
  }

 private:
  // It reads no Avro schema, whose server may be slow or gone.
  std::optional<Table> StoredTable(const TableName& name) {
    std::optional<Table> table = FindOne<Table>(
        "SELECT document FROM tables WHERE database = ? AND name = ?", {name.database, name.table});
    if (table && !IsIceberg(*table)) return table;
    const std::string pointer = jdbc_.PointerOf(name);
    if (pointer.empty()) return std::nullopt;
    if (!table) table = {.kind = TableKind::kExternal};
    table->name = name;  // Another program may have renamed it.
    if (MetadataLocationOf(*table) != pointer || table->columns.empty())
      DescribeFromPointer(Io(), pointer, table->kind == TableKind::kExternal, *table);
    return table;
  }

  using Parameters = SqliteFile::Parameters;

  iceberg::FileIo Io() const { return {files_, roots_.former()}; }

  void CreateOrCheckVersion() {
    const std::int64_t version = ParseInteger(Texts("PRAGMA user_version", {}).at(0)).value();
    if (version > kCatalogVersion) {
      throw Error({.place = file_.path(),
                   .cause = fmt::format("the catalog has format {}, and this forage reads up to {}",
                                        version, kCatalogVersion),
                   .fix = "upgrade forage"});
    }
    if (version != 0) return;
    file_.Write([&] {
      file_.RunScript(kCatalogSchema);
      Texts("INSERT OR IGNORE INTO facts VALUES ('control_folder', ?)",
            {(warehouse_ / fmt::format(".forage/{:08x}", std::random_device()())).ToString()});
      file_.RunScript(fmt::format("PRAGMA user_version = {}", kCatalogVersion));
    });
  }

  bool HasFunctions() {
    return !Texts("SELECT name FROM sqlite_master WHERE name = 'functions'", {}).empty();
  }

  // A namespace that Spark or PyIceberg has made.
  std::optional<Database> OthersDatabase(const std::string& name) {
    std::optional<Properties> properties = jdbc_.NamespaceProperties(name);
    if (!properties) return std::nullopt;
    return DatabaseOfNamespace(Io(), name, *std::move(properties), warehouse_ / (name + ".db"));
  }

  void Make(const PutDatabase& put) {
    Texts("REPLACE INTO databases VALUES (?, ?)", {put.database.name, DocumentText(put.database)});
    jdbc_.PutNamespace(put.database.name);
  }
  void Make(const DropDatabase& drop) {
    Texts("DELETE FROM partitions WHERE database = ?", {drop.name});
    Texts("DELETE FROM tables WHERE database = ?", {drop.name});
    if (HasFunctions()) Texts("DELETE FROM functions WHERE database = ?", {drop.name});
    Texts("DELETE FROM databases WHERE name = ?", {drop.name});
    jdbc_.DropNamespace(drop.name);
  }
  void Make(const PutTable& put) {
    const TableName& name = put.table.name;
    GetDatabase(name.database);  // It may have been dropped while the table was being filled.
    if (put.renames) {
      jdbc_.Rename(*put.renames, name);
      Make(DropTable{*put.renames});
    } else if (IsIceberg(put.table)) {
      if (put.replaces.empty()) Make(DropTable{name});  // A Hive table that is being converted.
      jdbc_.SetPointer(name, PointerTo(put.table));
      roots_.NotePresentRoot();
    } else if (!put.replaces.empty()) {
      jdbc_.Drop(name);
    }
    Texts("REPLACE INTO tables VALUES (?, ?, ?)",
          {name.database, name.table, DocumentText(put.table)});
  }
  void Make(const DropTable& drop) {
    const Parameters name = {drop.name.database, drop.name.table};
    Texts("DELETE FROM partitions WHERE database = ? AND table_name = ?", name);
    Texts("DELETE FROM tables WHERE database = ? AND name = ?", name);
    jdbc_.Drop(drop.name);
  }
  void Make(const PutPartition& put) {
    nlohmann::json document = put.partition;
    document["schema"] = StoreSchema(put.partition.columns);
    Texts("REPLACE INTO partitions VALUES (?, ?, ?, ?)",
          {put.table.database, put.table.table, DocumentText(put.partition.values),
           DocumentText(document)});
  }
  void Make(const DropPartition& drop) {
    Texts("DELETE FROM partitions WHERE database = ? AND table_name = ? AND partition_values = ?",
          {drop.table.database, drop.table.table, DocumentText(drop.values)});
  }
  void Make(const PutFunction& put) {
    GetDatabase(put.function.database);
    file_.RunScript(kFunctionsSchema);
    Texts("REPLACE INTO functions VALUES (?, ?, ?)",
          {put.function.database, put.function.name, DocumentText(put.function)});
  }
  void Make(const DropFunction& drop) {
    if (!HasFunctions()) return;
    Texts("DELETE FROM functions WHERE database = ? AND name = ?", {drop.database, drop.name});
  }

  // Returns its id. A stored schema never changes.
  std::string StoreSchema(const SharedSchema& columns) {
    if (last_stored_ && *last_stored_->first.get() == *columns.get()) return last_stored_->second;
    const std::string text = DocumentText(*columns.get());
    Texts("INSERT OR IGNORE INTO schemas (columns) VALUES (?)", {text});
    return last_stored_
        .emplace(columns, Texts("SELECT id FROM schemas WHERE columns = ?", {text}).at(0))
        .second;
  }

  std::vector<Partition> Partitions(const char* sql, Parameters parameters) {
    std::vector<Partition> partitions;
    for (const std::string& text : Texts(sql, parameters)) {
      const nlohmann::json document = nlohmann::json::parse(text);
      const std::string id = document.at("schema");
      if (!schemas_.contains(id))
        schemas_[id] = FindOne<Schema>("SELECT columns FROM schemas WHERE id = ?", {id}).value();
      partitions.emplace_back(document.get<Partition>()).columns = schemas_[id];
    }
    return partitions;
  }

  std::vector<std::string> Texts(const char* sql, Parameters parameters) {
    return file_.Texts(sql, parameters);
  }

  template <typename Object>
  std::vector<Object> Documents(const char* sql, Parameters parameters) {
    std::vector<Object> objects;
    for (const std::string& text : Texts(sql, parameters)) {
      objects.push_back(nlohmann::json::parse(text).get<Object>());
    }
    return objects;
  }

  template <typename Object>
  std::optional<Object> FindOne(const char* sql, Parameters parameters) {
    std::vector<Object> objects = Documents<Object>(sql, parameters);
    return objects.empty() ? std::nullopt : std::optional(std::move(objects.front()));
  }

  SqliteFile file_;
  Path warehouse_;
  FileSystem& files_;
  JdbcTables jdbc_{file_};
  HomeRoots roots_{file_, files_};
  std::map<std::string, SharedSchema> schemas_;
  std::optional<std::pair<SharedSchema, std::string>> last_stored_;  // Within one Apply().
};

}  // namespace

std::unique_ptr<Catalog> OpenSqliteCatalog(const std::filesystem::path& file, const Path& warehouse,
                                           FileSystem& files) {
  return std::make_unique<SqliteCatalog>(file, warehouse, files);
}

}  // namespace forage
