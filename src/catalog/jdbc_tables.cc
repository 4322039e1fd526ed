#include "catalog/jdbc_tables.h"

#include <fmt/format.h>

#include "base/text.h"

namespace forage {
namespace {

constexpr std::string_view kJdbcSchema = R"(
  CREATE {0} TABLE IF NOT EXISTS iceberg_tables (
    catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL,
    table_name VARCHAR(255) NOT NULL, metadata_location VARCHAR(1000),
    previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
    PRIMARY KEY (catalog_name, table_namespace, table_name));
  CREATE {0} TABLE IF NOT EXISTS iceberg_namespace_properties (
    catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
    property_key VARCHAR(255), property_value VARCHAR(1000),
    PRIMARY KEY (catalog_name, namespace, property_key));
)";

// Triggers run in the other programs' connections too, and so keep forage's own rows in step.
// Without them, a table that Spark dropped and made again would still count as forage's.
constexpr const char* kJdbcTriggers = R"(
  INSERT OR IGNORE INTO iceberg_namespace_properties
    SELECT 'forage', name, 'exists', 'true' FROM (SELECT name FROM databases UNION SELECT 'default')
    WHERE name NOT GLOB '_session_*';
  CREATE INDEX IF NOT EXISTS iceberg_names
    ON iceberg_tables (catalog_name, lower(table_namespace), lower(table_name));
  CREATE TRIGGER IF NOT EXISTS iceberg_created BEFORE INSERT ON iceberg_tables
  WHEN NEW.catalog_name = 'forage' BEGIN
    SELECT RAISE(ABORT, 'forage has a table or view of this name') FROM tables
      WHERE database = lower(NEW.table_namespace) AND name = lower(NEW.table_name);
  END;
  CREATE TRIGGER IF NOT EXISTS iceberg_renamed
  AFTER UPDATE OF table_namespace, table_name ON iceberg_tables
  WHEN OLD.catalog_name = 'forage' AND (lower(NEW.table_namespace), lower(NEW.table_name)) <>
      (lower(OLD.table_namespace), lower(OLD.table_name)) BEGIN
    SELECT RAISE(ABORT, 'forage has a table or view of this name') FROM tables
      WHERE database = lower(NEW.table_namespace) AND name = lower(NEW.table_name);
    UPDATE tables SET database = lower(NEW.table_namespace), name = lower(NEW.table_name)
      WHERE database = lower(OLD.table_namespace) AND name = lower(OLD.table_name);
  END;
  CREATE TRIGGER IF NOT EXISTS iceberg_dropped AFTER DELETE ON iceberg_tables
  WHEN OLD.catalog_name = 'forage' BEGIN
    DELETE FROM tables WHERE database = lower(OLD.table_namespace) AND name = lower(OLD.table_name);
  END;
  CREATE TRIGGER IF NOT EXISTS iceberg_namespace_dropped AFTER DELETE ON iceberg_namespace_properties
  WHEN OLD.catalog_name = 'forage' AND OLD.property_key = 'exists' BEGIN
    SELECT RAISE(ABORT, 'forage has tables or views in this database') FROM tables
      WHERE database = OLD.namespace;
    DELETE FROM databases WHERE name = OLD.namespace;
  END;
)";

// A session's tables are in a catalog of their own, which other programs do not open.
std::string JdbcCatalogOf(const std::string& database) {
  return IsTemporaryDatabase(database) ? "forage-temporary" : "forage";
}

}  // namespace

void JdbcTables::Create() {
  if (file_.Has("iceberg_namespace_dropped")) return;
  try {
    file_.Write([&] { file_.RunScript(fmt::format(kJdbcSchema, "") + kJdbcTriggers); });
  } catch (const Error& error) {
    creation_failure_ = error.text();
    file_.RunScript("PRAGMA temp_store = MEMORY;" + fmt::format(kJdbcSchema, "TEMP"));
  }
}

void JdbcTables::CheckCreated() const {
  if (creation_failure_) throw Error(*creation_failure_);
}

// A namespace inside another has a dot in its name, and HiveQL cannot name it. The query steps from
// one namespace to the next, where DISTINCT would visit every table.
std::vector<std::string> JdbcTables::Namespaces() {
  return file_.Texts(
      "WITH RECURSIVE used(namespace) AS (SELECT '' UNION ALL SELECT (SELECT min(table_namespace)"
      " FROM iceberg_tables WHERE catalog_name = 'forage' AND table_namespace > namespace)"
      " FROM used WHERE namespace IS NOT NULL)"
      " SELECT lower(namespace) FROM (SELECT namespace FROM used UNION"
      " SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = 'forage')"
      " WHERE namespace NOT LIKE '%.%' AND namespace <> ''");
}

// Empty if there is no such namespace.
std::string JdbcTables::StoredNamespace(const std::string& name) {
  const std::vector<std::string> names = file_.Texts(
      "SELECT namespace FROM iceberg_namespace_properties"
      " WHERE catalog_name = 'forage' AND lower(namespace) = ?1"
      " UNION ALL SELECT table_namespace FROM iceberg_tables"
      " WHERE catalog_name = 'forage' AND lower(table_namespace) = ?1 LIMIT 1",
      {name});
  return names.empty() ? "" : names.front();
}

std::optional<Properties> JdbcTables::NamespaceProperties(const std::string& name) {
  const std::string stored = StoredNamespace(name);
  if (stored.empty()) return std::nullopt;
  Properties properties;
  for (SqliteFile::Row& row :
       file_.Rows("SELECT property_key, property_value FROM iceberg_namespace_properties"
                  " WHERE catalog_name = 'forage' AND namespace = ? AND property_key <> 'exists'",
                  {stored})) {
    properties[row[0]] = std::move(row[1]);
  }
  return properties;
}

void JdbcTables::PutNamespace(const std::string& name) {
  if (IsTemporaryDatabase(name)) return;
  const std::string stored = StoredNamespace(name);
  file_.Texts(
      "INSERT OR IGNORE INTO iceberg_namespace_properties VALUES ('forage', ?, 'exists', 'true')",
      {stored.empty() ? name : stored});
}

// A table that another program has just made stays, and so keeps the namespace in being.
void JdbcTables::DropNamespace(const std::string& name) {
  file_.Texts(
      "DELETE FROM iceberg_tables WHERE catalog_name = 'forage-temporary' AND table_namespace = ?",
      {name});
  file_.Texts(
      "DELETE FROM iceberg_namespace_properties"
      " WHERE catalog_name = 'forage' AND lower(namespace) = ?",
      {name});
}

std::vector<std::string> JdbcTables::TableNames(const std::string& database,
                                                const std::string& prefix) {
  return file_.Texts(
      "SELECT lower(table_name) FROM iceberg_tables WHERE catalog_name = ?"
      " AND lower(table_namespace) = ? AND lower(table_name) BETWEEN ? AND ?"
      " AND iceberg_type IS NOT 'VIEW'",
      {JdbcCatalogOf(database), database, prefix, SqliteFile::EndOfPrefix(prefix)});
}

SqliteFile::Row JdbcTables::FindRow(const TableName& name) {
  std::vector<SqliteFile::Row> rows = file_.Rows(
      "SELECT rowid, metadata_location FROM iceberg_tables WHERE catalog_name = ?"
      " AND lower(table_namespace) = ? AND lower(table_name) = ? AND iceberg_type IS NOT 'VIEW'"
      " ORDER BY table_namespace || table_name DESC LIMIT 1",
      {JdbcCatalogOf(name.database), name.database, name.table});
  return rows.empty() ? SqliteFile::Row(2) : std::move(rows.front());
}

std::string JdbcTables::PointerOf(const TableName& name) { return FindRow(name)[1]; }

std::vector<std::pair<TableName, std::string>> JdbcTables::LocalPointers() {
  std::vector<std::pair<TableName, std::string>> pointers;
  for (const SqliteFile::Row& row : file_.Rows(
           "SELECT lower(table_namespace), lower(table_name), metadata_location FROM iceberg_tables"
           " WHERE catalog_name = 'forage' AND iceberg_type IS NOT 'VIEW'"
           " AND (metadata_location LIKE 'file:/%' OR metadata_location LIKE '/%')")) {
    pointers.emplace_back(TableName{row[0], row[1]}, row[2]);
  }
  return pointers;
}

void JdbcTables::SetPointer(const TableName& name, const std::string& pointer) {
  if (const std::string id = FindRow(name)[0]; !id.empty()) {
    file_.Texts(
        "UPDATE iceberg_tables SET previous_metadata_location = metadata_location,"
        " metadata_location = ?1 WHERE rowid = ?2 AND metadata_location <> ?1",
        {pointer, id});
    return;
  }
  const std::string stored = StoredNamespace(name.database);
  const bool is_free =
      !file_
           .Texts(
               "INSERT OR IGNORE INTO iceberg_tables VALUES (?, ?, ?, ?, NULL, 'TABLE')"
               " RETURNING 1",
               {JdbcCatalogOf(name.database), stored.empty() ? name.database : stored, name.table,
                pointer})
           .empty();
  if (!is_free) {
    throw Error({.place = name.ToString(),
                 .cause = "another program has an Iceberg view of this name",
                 .fix = "choose another name"});
  }
}

void JdbcTables::Rename(const TableName& from, const TableName& to) {
  const std::string stored = StoredNamespace(to.database);
  file_.Texts("UPDATE iceberg_tables SET table_namespace = ?, table_name = ? WHERE rowid = ?",
              {stored.empty() ? to.database : stored, to.table, FindRow(from)[0]});
}

void JdbcTables::Drop(const TableName& name) {
  if (const std::string id = FindRow(name)[0]; !id.empty())
    file_.Texts("DELETE FROM iceberg_tables WHERE rowid = ?", {id});
}

}  // namespace forage
