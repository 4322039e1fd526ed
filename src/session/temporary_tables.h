#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "warehouse/warehouse.h"

namespace forage {

// A session's temporary tables are ordinary tables in hidden databases, one beside each real one,
// so that they commit like any other. The session holds a lock file, and whoever finds that file
// free removes them.
class TemporaryTables {
 public:
  // Removes what dead sessions left.
  explicit TemporaryTables(Warehouse& warehouse);
  ~TemporaryTables();

  // The catalog's name for the temporary table that hides `name`.
  std::optional<TableName> Find(const TableName& name) const;
  std::vector<TableName> In(const std::string& database) const;
  // The hidden database beside `database`. The caller puts it in the catalog.
  Database DatabaseFor(const std::string& database);

  // A message from the layers below, with the hidden databases called as the user calls them.
  std::string WithUsersNames(std::string_view text) const;

 private:
  void RemoveIfDead(const std::string& session_id);
  void RemoveTablesOf(const std::string& session_id);

  Warehouse& warehouse_;
  Path root_;
  std::string id_;  // Empty until the first table.
  std::unique_ptr<FileLock> lock_;
};

}  // namespace forage
