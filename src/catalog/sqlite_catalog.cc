#include "catalog/sqlite_catalog.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <random>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/avro_table.h"
#include "catalog/documents.h"
#include "catalog/folder_index.h"
#include "catalog/home_roots.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "catalog/jdbc_tables.h"
#include "catalog/partition_index.h"
#include "catalog/sqlite_partitions.h"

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

// A table with such a property passes too. Other programs' SQLite may lack the JSON functions.
constexpr const char* kMayBeView = R"(instr(document, '"kind":"view"') > 0)";

std::vector<std::string> SortedUnion(std::vector<std::string> names,
                                     const std::vector<std::string>& others) {
  names.insert(names.end(), others.begin(), others.end());
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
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
    CreateIndexes();
    if (file != ":memory:") roots_.Load();
  }

  FolderIndex* Folders() override { return has_indexes_ ? &folders_ : nullptr; }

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
    return TablesStartingWith(database, "");
  }

  std::vector<std::string> TablesStartingWith(std::string_view database,
                                              std::string_view prefix) override {
    const std::string name(database);
    const std::string first(prefix);
    return SortedUnion(Texts("SELECT name FROM tables WHERE database = ? AND name BETWEEN ? AND ?",
                             {name, first, SqliteFile::EndOfPrefix(first)}),
                       jdbc_.TableNames(name, first));
  }

  std::vector<std::string> ListViews(std::string_view database) override {
    std::vector<std::string> names = Texts(
        fmt::format("SELECT name FROM tables WHERE database = ? AND {} ORDER BY name", kMayBeView)
            .c_str(),
        {std::string(database)});
    std::erase_if(names, [&](const std::string& name) {
      const std::optional<Table> table = StoredTable({std::string(database), name});
      return !table || table->kind != TableKind::kView;
    });
    return names;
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

  std::vector<PartitionValues> ListPartitionValues(const TableName& table) override {
    return partitions_.ListValues(table);
  }
  std::vector<Partition> ListPartitions(const TableName& table) override {
    return partitions_.List(table);
  }
  std::vector<Partition> FindPartitions(const TableName& table,
                                        const std::vector<PartitionValues>& values) override {
    return partitions_.Find(table, {values.begin(), values.end()});
  }
  std::vector<PartitionValues> PartitionValuesUnder(const Table& table,
                                                    const PartitionValues& leading) override {
    return ValuesOrAll(table, Search([&] { return partition_index_.Under(table, leading); }));
  }
  std::vector<PartitionValues> OddlySpelledPartitions(const Table& table) override {
    return ValuesOrAll(table, Search([&] { return partition_index_.OddlySpelled(table); }));
  }
  std::vector<Partition> PartitionsWithin(const Table& table,
                                          const std::vector<Path>& folders) override {
    const auto keys = Search([&] { return partition_index_.Within(table, folders); });
    return keys ? partitions_.Find(table.name, *keys) : ListPartitions(table.name);
  }
  bool AnyPartition(const TableName& table,
                    const std::function<bool(const Partition&)>& test) override {
    return partitions_.Any(table, test);
  }
  std::int64_t CountPartitions(const TableName& table) override { return partitions_.Count(table); }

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
    partitions_.BeginWrite();
    repartitioned_.clear();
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
      if (has_indexes_) IndexPartitions();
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

  // They leave the format's version alone, since their triggers let older programs write too. A
  // catalog that cannot be written does without them.
  void CreateIndexes() try {
    constexpr const char* kLastIndex = "views_by_name";
    if (!jdbc_.is_created()) return;
    if (!file_.Has(kLastIndex)) {
      file_.Write([&] {
        if (file_.Has(kLastIndex)) return;  // Another command was first.
        file_.RunScript(fmt::format("{}{} CREATE INDEX {} ON tables (database, name) WHERE {}",
                                    FolderIndex::kSchema, PartitionIndex::kSchema, kLastIndex,
                                    kMayBeView));
      });
    }
    has_indexes_ = true;
  } catch (const Error&) {
    has_indexes_ = false;
  }

  using PartitionKeys = std::optional<PartitionIndex::Keys>;

  PartitionKeys Search(const std::function<PartitionKeys()>& search) {
    PartitionKeys keys;
    if (has_indexes_) file_.Read([&] { keys = search(); });
    return keys;
  }

  std::vector<PartitionValues> ValuesOrAll(const Table& table, const PartitionKeys& keys) {
    return keys ? std::vector(keys->begin(), keys->end()) : ListPartitionValues(table.name);
  }

  void IndexPartitions() {
    for (const TableName& name : repartitioned_) {
      if (const std::optional<Table> table = StoredTable(name)) partition_index_.Update(*table);
    }
  }

  bool HasFunctions() { return file_.Has("functions"); }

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
    if (!put.table.partition_columns.empty()) repartitioned_.insert(name);
    // A renamed table may have newer metadata, with another folder.
    if (has_indexes_ && !put.renames) folders_.Put(put.table);
  }
  void Make(const DropTable& drop) {
    const Parameters name = {drop.name.database, drop.name.table};
    Texts("DELETE FROM partitions WHERE database = ? AND table_name = ?", name);
    Texts("DELETE FROM tables WHERE database = ? AND name = ?", name);
    jdbc_.Drop(drop.name);
    if (!has_indexes_) return;
    partition_index_.Drop(drop.name);
    // Another program's table may have the same name in another letter case.
    if (jdbc_.PointerOf(drop.name).empty()) folders_.Drop(drop.name);
  }
  void Make(const PutPartition& put) {
    partitions_.Put(put.table, put.partition);
    repartitioned_.insert(put.table);
  }
  void Make(const DropPartition& drop) { partitions_.Drop(drop.table, drop.values); }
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

  std::vector<std::string> Texts(const char* sql, Parameters parameters) {
    return file_.Texts(sql, parameters);
  }

  template <typename Object>
  std::optional<Object> FindOne(const char* sql, Parameters parameters) {
    const std::vector<std::string> texts = Texts(sql, parameters);
    if (texts.empty()) return std::nullopt;
    return nlohmann::json::parse(texts.front()).get<Object>();
  }

  SqliteFile file_;
  Path warehouse_;
  FileSystem& files_;
  JdbcTables jdbc_{file_};
  HomeRoots roots_{file_, files_};
  SqlitePartitions partitions_{file_};
  bool has_indexes_ = false;
  FolderIndex folders_{file_, files_, [this](const TableName& name) { return StoredTable(name); }};
  PartitionIndex partition_index_{file_};
  std::set<TableName> repartitioned_;  // Within one Apply().
};

}  // namespace

std::unique_ptr<Catalog> OpenSqliteCatalog(const std::filesystem::path& file, const Path& warehouse,
                                           FileSystem& files) {
  return std::make_unique<SqliteCatalog>(file, warehouse, files);
}

}  // namespace forage
