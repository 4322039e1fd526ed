#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "catalog/sqlite_file.h"
#include "catalog/table.h"
#include "storage/file_system.h"

namespace forage {

// The index of catalog.db from folders to tables. Triggers mark a table's entry as stale whenever
// any program changes the table, so an older forage or Spark cannot leave a wrong entry behind.
class FolderIndex {
 public:
  using TableFinder = std::function<std::optional<Table>(const TableName&)>;

  static const char* const kSchema;

  FolderIndex(SqliteFile& file, const FileSystem& files, TableFinder find)
      : file_(file), files_(files), find_(std::move(find)) {}

  // Call these in the transaction that changes the table, after the change.
  void Put(const Table& table);
  void Drop(const TableName& name);

  // The folders in which the indexed tables' folders lie, as the tables spell them.
  std::vector<Path> Parents();
  std::vector<TableName> TablesIn(const Path& parent);
  std::vector<TableName> TablesAt(const Path& folder);
  // The tables that may lie anywhere: those with a stale entry, and those whose folder is a link.
  std::vector<TableName> UnindexedTables();

  // Nothing if there is no such table, or it has no folder.
  std::optional<Table> FindWithFolder(const TableName& name) const;

 private:
  std::vector<TableName> Names(const char* sql, SqliteFile::Parameters parameters = {});
  std::vector<TableName> StaleTables();
  void Refresh();

  SqliteFile& file_;
  const FileSystem& files_;
  TableFinder find_;
};

}  // namespace forage
