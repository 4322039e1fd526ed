#include "catalog/folder_index.h"

#include <filesystem>

#include "base/error.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/storage_handler.h"

namespace forage {

// A parent of NULL marks a stale entry, and the empty text a folder that is a link or a root. The
// triggers delete before they insert, since a statement's conflict clause overrides theirs.
const char* const FolderIndex::kSchema = R"(
  CREATE TABLE table_folders (
    database TEXT, name TEXT, parent TEXT, leaf TEXT, PRIMARY KEY (database, name)) WITHOUT ROWID;
  CREATE INDEX table_folders_by_path ON table_folders (parent, leaf);
  INSERT INTO table_folders (database, name) SELECT database, name FROM tables
    UNION SELECT lower(table_namespace), lower(table_name) FROM iceberg_tables
    WHERE catalog_name = 'forage';
  CREATE TRIGGER folder_of_new_table AFTER INSERT ON tables BEGIN
    DELETE FROM table_folders WHERE database = NEW.database AND name = NEW.name;
    INSERT INTO table_folders VALUES (NEW.database, NEW.name, NULL, NULL);
  END;
  CREATE TRIGGER folder_of_changed_table AFTER UPDATE ON tables BEGIN
    DELETE FROM table_folders WHERE database = NEW.database AND name = NEW.name;
    INSERT INTO table_folders VALUES (NEW.database, NEW.name, NULL, NULL);
  END;
  CREATE TRIGGER folder_of_dropped_table AFTER DELETE ON tables BEGIN
    UPDATE table_folders SET parent = NULL WHERE database = OLD.database AND name = OLD.name;
  END;
  CREATE TRIGGER folder_of_new_iceberg_table AFTER INSERT ON iceberg_tables
  WHEN NEW.catalog_name = 'forage' BEGIN
    DELETE FROM table_folders
      WHERE database = lower(NEW.table_namespace) AND name = lower(NEW.table_name);
    INSERT INTO table_folders VALUES (lower(NEW.table_namespace), lower(NEW.table_name), NULL, NULL);
  END;
  CREATE TRIGGER folder_of_changed_iceberg_table AFTER UPDATE ON iceberg_tables
  WHEN NEW.catalog_name = 'forage' BEGIN
    UPDATE table_folders SET parent = NULL
      WHERE database = lower(OLD.table_namespace) AND name = lower(OLD.table_name);
    DELETE FROM table_folders
      WHERE database = lower(NEW.table_namespace) AND name = lower(NEW.table_name);
    INSERT INTO table_folders VALUES (lower(NEW.table_namespace), lower(NEW.table_name), NULL, NULL);
  END;
  CREATE TRIGGER folder_of_dropped_iceberg_table AFTER DELETE ON iceberg_tables
  WHEN OLD.catalog_name = 'forage' BEGIN
    UPDATE table_folders SET parent = NULL
      WHERE database = lower(OLD.table_namespace) AND name = lower(OLD.table_name);
  END;
)";

void FolderIndex::Put(const Table& table) {
  if (!WhyMetadataIsUnread(table).empty()) return;  // Its metadata may yet name another folder.
  if (!HasFolder(table)) return Drop(table.name);
  const Path& folder = table.location;
  std::error_code missing;
  const bool is_link = files_.IsOnMachine(folder) &&
                       std::filesystem::is_symlink(files_.MachinePath(folder), missing);
  file_.Texts("REPLACE INTO table_folders VALUES (?, ?, ?, ?)",
              {table.name.database, table.name.table,
               is_link || folder.IsRoot() ? "" : folder.Parent().ToString(), folder.Name()});
}

void FolderIndex::Drop(const TableName& name) {
  file_.Texts("DELETE FROM table_folders WHERE database = ? AND name = ?",
              {name.database, name.table});
}

// It steps from one parent to the next, where DISTINCT would visit every table.
std::vector<Path> FolderIndex::Parents() {
  std::vector<Path> parents;
  for (const std::string& text : file_.Texts(
           "WITH RECURSIVE found(folder) AS (SELECT '' UNION ALL"
           " SELECT (SELECT min(parent) FROM table_folders WHERE parent > folder) FROM found"
           " WHERE folder IS NOT NULL) SELECT folder FROM found WHERE folder <> ''")) {
    parents.push_back(Path::Parse(text));
  }
  return parents;
}

std::vector<TableName> FolderIndex::TablesIn(const Path& parent) {
  return Names("SELECT database, name FROM table_folders WHERE parent = ?", {parent.ToString()});
}

std::vector<TableName> FolderIndex::TablesAt(const Path& folder) {
  return Names("SELECT database, name FROM table_folders WHERE parent = ? AND leaf = ?",
               {folder.Parent().ToString(), folder.Name()});
}

std::vector<TableName> FolderIndex::UnindexedTables() {
  constexpr std::size_t kStaleTablesMax = 16;  // Reading so many costs less than a write's syncs.
  if (StaleTables().size() > kStaleTablesMax) Refresh();
  return Names("SELECT database, name FROM table_folders WHERE parent IS NULL OR parent = ''");
}

std::optional<Table> FolderIndex::FindWithFolder(const TableName& name) const {
  std::optional<Table> table = find_(name);
  return table && HasKnownFolder(*table) ? table : std::nullopt;
}

std::vector<TableName> FolderIndex::Names(const char* sql, SqliteFile::Parameters parameters) {
  std::vector<TableName> names;
  for (SqliteFile::Row& row : file_.Rows(sql, parameters))
    names.push_back({std::move(row[0]), std::move(row[1])});
  return names;
}

std::vector<TableName> FolderIndex::StaleTables() {
  return Names("SELECT database, name FROM table_folders WHERE parent IS NULL");
}

void FolderIndex::Refresh() try {
  file_.Write([&] {
    for (const TableName& name : StaleTables()) {
      const std::optional<Table> table = find_(name);
      table ? Put(*table) : Drop(name);
    }
  });
} catch (const Error& error) {
  // On a full or read-only disk the entries stay stale, which costs only time.
  if (error.kind() == ErrorKind::kCancelled) throw;
}

}  // namespace forage
