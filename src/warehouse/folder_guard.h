#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "warehouse/table_folders.h"
#include "warehouse/warehouse.h"

namespace forage {

// Marks a managed table that was put on a folder which another table already used.
inline constexpr std::string_view kSharedFolderProperty = "forage.shared.folder";

Path TemporaryTablesFolder(const Warehouse& warehouse);

// Stops a statement from deleting more than it is about. Folders are compared as the machine
// resolves them, so another spelling or a link hides nothing.
class FolderGuard {
 public:
  // `subjects` are the tables that the statement is about.
  FolderGuard(Warehouse& warehouse, const std::set<TableName>& subjects);

  // Before the rows of a table or of a partition are replaced.
  void CheckMayEmpty(const Path& folder) const;
  // Before INSERT OVERWRITE DIRECTORY.
  void CheckMayReplaceDirectory(const Path& folder) const;
  // Before a managed table's folder, or one of its partitions', is removed.
  void CheckMayDrop(const Table& table, const Path& folder) const;
  // What else would go with that folder.
  std::optional<std::string> ObstacleToDropping(const Table& table, const Path& folder) const;

  // The other tables whose folders hold the path.
  std::vector<Resource> TablesHolding(const Path& path) const;
  bool OverlapsAnotherTable(const Path& folder) const;

  Path Real(const Path& path) const;

 private:
  struct Landmark {
    Path path;
    std::string description;
  };

  // Those that hold the path, or lie in it.
  std::vector<LocatedTable> OtherTables(const Path& real) const;
  std::optional<std::string> LandmarkIn(const Path& real) const;
  std::optional<std::string> ObstacleToEmptying(const Path& real, bool spares_managed) const;

  FileSystem& files_;
  std::set<TableName> subjects_;
  mutable TableFolders tables_;
  Path control_folder_;
  Path temporary_folder_;
  std::vector<Landmark> landmarks_;
};

}  // namespace forage
