#pragma once

#include <set>
#include <utility>
#include <vector>

#include "session/state.h"

// For the statements that copy or move a table's files without reading their rows.
namespace forage {

void CopyFileDurably(FileSystem& from_files, const Path& from, FileSystem& files, const Path& to);

// Copies folders into one staging folder, in parallel, and then plans to move them into place.
class FolderCopies {
 public:
  // The copies are staged for places in or near `target`.
  FolderCopies(const SessionState& session, Transaction& transaction, FileSystem& from_files,
               const Path& target);

  // `files` lie in `from`, at any depth. `to` need not exist, and holds none of their names.
  void Add(const Path& from, const std::vector<FileInfo>& files, const Path& to);
  // Copies what has been added, and plans the moves. Returns the number of bytes.
  std::int64_t Stage();

 private:
  struct Copy {
    FileInfo from;
    Path to;
  };

  FileSystem& from_files_;
  FileSystem& files_;
  Transaction& transaction_;
  Path staging_;
  std::vector<Copy> copies_;
  std::set<Path> staged_folders_;
  std::vector<std::pair<Path, Path>> moves_;
};

// Refuses a folder whose files mean something else without the log or the transactions beside them.
void CheckHoldsPlainFiles(FileSystem& files, const Path& folder);
// Whether it is missing, or a folder with only hidden names in it.
bool IsVacantFolder(FileSystem& files, const Path& folder);

// The same names and types, in the same order.
bool HaveSameColumns(const Schema& left, const Schema& right);

// Refuses to give a partition of `from` to the table `to` if that would read other rows from its
// files. In `to` it has this format.
void CheckReadsAlikeIn(const SessionState& session, const Table& from, const Partition& partition,
                       const Table& to, const StorageFormat& format);

}  // namespace forage
