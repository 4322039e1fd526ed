#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "commit/store.h"

namespace forage {

struct LocatedTable {
  TableName name;
  Path path;  // As the machine resolves it.
  bool is_managed = false;
  bool is_partitioned = false;
};

// Finds the tables around a path, through the catalog's index if it has one. It remembers what it
// has read, so make one for each statement.
class TableFolders {
 public:
  explicit TableFolders(const Store& store) : files_(store.files), catalog_(store.catalog) {}

  // The tables whose folders hold the path, or lie in it, by name. `real` comes from RealPath().
  std::vector<LocatedTable> Overlapping(const Path& real);

  // RealPath(), at the cost of one system call for each folder that it has not seen before.
  Path Resolve(const Path& path);

 private:
  struct Parent {
    Path path;
    Path real;
  };

  void Load();
  void AddTable(const Table& table);
  void AddTables(const std::vector<TableName>& names);
  void AddLinkedTables(const Parent& parent);
  std::vector<LocatedTable> KnownOverlapping(const Path& real) const;

  FileSystem& files_;
  Catalog& catalog_;
  FolderIndex* const index_ = catalog_.Folders();
  std::optional<std::vector<Parent>> parents_;  // Empty until Load().
  std::set<TableName> read_;
  std::multimap<Path, LocatedTable> by_path_;
  std::map<Path, Path> resolved_;
};

}  // namespace forage
