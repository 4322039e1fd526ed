#pragma once

#include <memory>
#include <vector>

#include "commit/locks.h"
#include "commit/store.h"

namespace forage {

class MissedCommits;

// Tables and folders as they were at one moment. It holds up no commit: one that changes them keeps
// the old files while this lives. Only files() and catalog() show that moment, and the store's own
// show the present.
class ReadSnapshot {
 public:
  // Waits only for a commit to these that is being published. Give the tables' folders too, since
  // `forage fs` and other tables can reach their files. A folder may also be a file or a pattern.
  ReadSnapshot(const Store& store, const std::vector<Resource>& resources,
               const std::vector<Path>& folders = {});
  // Of one table, which need not exist, and its folder.
  ReadSnapshot(const Store& store, const TableName& table);
  ~ReadSnapshot();
  ReadSnapshot(const ReadSnapshot&) = delete;
  ReadSnapshot& operator=(const ReadSnapshot&) = delete;

  FileSystem& files() const { return *files_; }
  Catalog& catalog() const { return *catalog_; }

 private:
  std::unique_ptr<MissedCommits> missed_;
  std::unique_ptr<FileSystem> files_;
  std::unique_ptr<Catalog> catalog_;
};

// The table's folder, or none if it uses none.
std::vector<Path> FolderOf(const Table& table);

}  // namespace forage
