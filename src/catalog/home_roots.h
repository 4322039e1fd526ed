#pragma once

#include <string>
#include <vector>

#include "catalog/sqlite_file.h"
#include "storage/file_system.h"

namespace forage {

// Iceberg's paths are absolute, so the catalog notes each folder that has been the root of its
// local file system. After a move or a copy, the notes tell which paths are the home's own.
class HomeRoots {
 public:
  HomeRoots(SqliteFile& file, FileSystem& files) : file_(file), files_(files) {}

  // Reads the notes. It notes the present root too if that lies in the home.
  void Load();
  // Within a write that stores an Iceberg table.
  void NotePresentRoot();

  // With other names for the present root, as through a link.
  const std::vector<std::string>& former() const { return former_; }
  // Without those.
  std::vector<std::string> Abandoned() const;

 private:
  // Empty where a path under it need not be the home's.
  std::string PresentRoot() const;
  bool IsPresentRoot(const Path& folder) const;
  void Note(const std::string& root);

  SqliteFile& file_;
  FileSystem& files_;
  std::vector<std::string> former_;
};

}  // namespace forage
