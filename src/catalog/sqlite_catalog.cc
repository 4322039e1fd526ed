#include "catalog/sqlite_catalog.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "base/error.h"
#include "catalog/documents.h"
#include "catalog/storage_handler.h"

namespace forage {
namespace {

constexpr int kCatalogVersion = 1;
constexpr int kBusyTimeoutMillis = 120'000;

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

class SqliteCatalog : public Catalog {
 public:
  SqliteCatalog(const std::filesystem::path& file, Path warehouse)
      : file_(file), warehouse_(std::move(warehouse)) {
    Guarded([&] {
      db_.emplace(file_, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kBusyTimeoutMillis);
      db_->exec("PRAGMA synchronous = EXTRA");
      CreateOrCheckVersion();
    });
  }

  Path ControlFolder() override {
    return Path::Parse(Texts("SELECT value FROM facts WHERE name = 'control_folder'", {}).at(0));
  }

  std::vector<std::string> ListDatabases() override {
    return Texts("SELECT name FROM databases UNION SELECT 'default' ORDER BY 1", {});
  }

  std::optional<Database> FindDatabase(std::string_view name) override {
    auto database =
        FindOne<Database>("SELECT document FROM databases WHERE name = ?", {std::string(name)});
    if (name != kDefaultDatabase) return database;
    // Its location follows the setting.
    if (!database) database = {.name = std::string(name), .comment = "Default Hive database"};
    database->location = warehouse_;
    return database;
  }

  std::vector<std::string> ListTables(std::string_view database) override {
    return Texts("SELECT name FROM tables WHERE database = ? ORDER BY 1", {std::string(database)});
  }

  std::optional<Table> FindTable(const TableName& name) override {
    return FindOne<Table>("SELECT document FROM tables WHERE database = ? AND name = ?",
                          {name.database, name.table});
  }

  std::vector<SurveyedTable> SurveyTables(std::string_view database) override {
    std::vector<SurveyedTable> tables;
    for (Table& table :
         Documents<Table>("SELECT document FROM tables WHERE database = ? ORDER BY name",
                          {std::string(database)})) {
      const bool has_folder = HasFolder(table);
      tables.push_back({.table = std::move(table), .has_folder = has_folder});
    }
    return tables;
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

  void Apply(const std::vector<CatalogChange>& changes) override {
    if (changes.empty()) return;
    last_stored_.reset();
    Guarded([&] {
      SQLite::Transaction transaction(*db_, SQLite::TransactionBehavior::IMMEDIATE);
      for (const CatalogChange& change : changes) {
        std::visit([&](const auto& fields) { Make(fields); }, change);
      }
      try {
        transaction.commit();
      } catch (const SQLite::Exception& error) {
        // The last sync comes after the point of no return.
        if (error.getExtendedErrorCode() != SQLITE_IOERR_DIR_FSYNC) throw;
        throw CommitUnknown({.place = file_, .cause = error.what()});
      }
    });
  }

 private:
  using Parameters = std::initializer_list<std::string>;

  void CreateOrCheckVersion() {
    const int version = db_->execAndGet("PRAGMA user_version").getInt();
    if (version > kCatalogVersion) {
      throw Error({.place = file_,
                   .cause = fmt::format("the catalog has format {}, and this forage reads up to {}",
                                        version, kCatalogVersion),
                   .fix = "upgrade forage"});
    }
    if (version != 0) return;
    SQLite::Transaction transaction(*db_, SQLite::TransactionBehavior::IMMEDIATE);
    db_->exec(kCatalogSchema);
    Texts("INSERT OR IGNORE INTO facts VALUES ('control_folder', ?)",
          {(warehouse_ / fmt::format(".forage/{:08x}", std::random_device()())).ToString()});
    db_->exec(fmt::format("PRAGMA user_version = {}", kCatalogVersion));
    transaction.commit();
  }

  void Make(const PutDatabase& put) {
    Texts("REPLACE INTO databases VALUES (?, ?)", {put.database.name, DocumentText(put.database)});
  }
  void Make(const DropDatabase& drop) {
    Texts("DELETE FROM partitions WHERE database = ?", {drop.name});
    Texts("DELETE FROM tables WHERE database = ?", {drop.name});
    Texts("DELETE FROM databases WHERE name = ?", {drop.name});
  }
  void Make(const PutTable& put) {
    const TableName& name = put.table.name;
    GetDatabase(name.database);  // It may have been dropped while the table was being filled.
    Texts("REPLACE INTO tables VALUES (?, ?, ?)",
          {name.database, name.table, DocumentText(put.table)});
  }
  void Make(const DropTable& drop) {
    const Parameters name = {drop.name.database, drop.name.table};
    Texts("DELETE FROM partitions WHERE database = ? AND table_name = ?", name);
    Texts("DELETE FROM tables WHERE database = ? AND name = ?", name);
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

  // Runs a statement, and returns the first column of its rows.
  std::vector<std::string> Texts(const char* sql, Parameters parameters) {
    std::vector<std::string> texts;
    Guarded([&] {
      SQLite::Statement statement(*db_, sql);
      int index = 0;
      for (const std::string& parameter : parameters) statement.bindNoCopy(++index, parameter);
      while (statement.executeStep()) texts.push_back(statement.getColumn(0).getString());
    });
    return texts;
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

  void Guarded(const std::function<void()>& action) const {
    try {
      action();
    } catch (const SQLite::Exception& error) {
      throw Error({.place = file_,
                   .cause = fmt::format("cannot use the catalog: {}", error.what()),
                   .fix = "check the file's disk space and permissions"});
    }
  }

  std::string file_;
  Path warehouse_;
  std::optional<SQLite::Database> db_;
  std::map<std::string, SharedSchema> schemas_;
  std::optional<std::pair<SharedSchema, std::string>> last_stored_;  // Within one Apply().
};

}  // namespace

std::unique_ptr<Catalog> OpenSqliteCatalog(const std::filesystem::path& file,
                                           const Path& warehouse) {
  return std::make_unique<SqliteCatalog>(file, warehouse);
}

}  // namespace forage
