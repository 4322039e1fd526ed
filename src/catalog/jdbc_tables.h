#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/sqlite_file.h"
#include "catalog/table.h"

namespace forage {

// The tables of Iceberg's JdbcCatalog in catalog.db, through which Spark and PyIceberg share it.
// Their names are case-sensitive and forage's are not, so forage sees theirs in lower case.
class JdbcTables {
 public:
  explicit JdbcTables(SqliteFile& file) : file_(file) {}

  // Adds them where they are missing. A file that cannot be written reads as if they were empty.
  void Create();
  // Throws if Create() could not write. Call it before a change that must be stored in them.
  void CheckCreated() const;

  bool is_created() const { return !creation_failure_; }

  std::vector<std::string> Namespaces();
  // Nothing if there is no such namespace.
  std::optional<Properties> NamespaceProperties(const std::string& name);
  void PutNamespace(const std::string& name);
  void DropNamespace(const std::string& name);

  std::vector<std::string> TableNames(const std::string& database, const std::string& prefix);
  // Empty if there is no such table.
  std::string PointerOf(const TableName& name);
  // The tables whose metadata is on this machine, with their pointers.
  std::vector<std::pair<TableName, std::string>> LocalPointers();

  void SetPointer(const TableName& name, const std::string& pointer);
  void Rename(const TableName& from, const TableName& to);
  void Drop(const TableName& name);

 private:
  // The row's id and its pointer, or two empty texts.
  SqliteFile::Row FindRow(const TableName& name);
  std::string StoredNamespace(const std::string& name);

  SqliteFile& file_;
  std::optional<ErrorText> creation_failure_;
};

}  // namespace forage
