#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <optional>
#include <string>

#include "engine/spill_folder.h"
#include "storage/descriptor.h"
#include "storage/file_system.h"

namespace forage::engine {

// Names that stay with their files on this machine, whatever a commit does to the table. DuckDB
// needs them, as it opens each file by name when it gets to it. A few files are held open and named
// by their descriptors. Many get hard links, so that the number of open files stays bounded.
class PinnedFiles {
 public:
  // For up to `count` files. Links go into a new folder in `spill_parent`.
  PinnedFiles(FileSystem& files, std::size_t count, const std::filesystem::path& spill_parent);
  ~PinnedFiles();
  PinnedFiles(const PinnedFiles&) = delete;
  PinnedFiles& operator=(const PinnedFiles&) = delete;

  // Nothing if the file cannot be linked, as from another disk. `file` must outlive this.
  std::optional<std::string> Pin(const Path& file);

  // The message with the file's own name in place of a pinned one.
  std::string WithOwnName(std::string message) const;

 private:
  FileSystem& files_;
  std::size_t descriptors_reserved_ = 0;
  std::list<Descriptor> descriptors_;
  std::optional<SpillFolder> links_;
  std::string prefix_;  // A pinned name is this and a number.
  std::map<std::size_t, const Path*> by_number_;
};

}  // namespace forage::engine
