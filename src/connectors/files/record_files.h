#pragma once

#include <string>
#include <vector>

#include "formats/records/record_input.h"
#include "formats/records/scratch_file.h"

namespace forage::files {

// A folder named as Hive names a partition's, such as dt=2024-01-31.
struct PartitionFolder {
  std::string key;
  std::optional<std::string> value;  // Unescaped. Nothing for Hive's default partition.
  bool is_typed = false;             // The user wrote it out, so all the files share it.
};

struct RecordFile {
  std::string path;
  std::vector<PartitionFolder> folders;
};

// Finds and opens the files of an import.
class RecordFiles {
 public:
  // `remote` is forage's file system, or null for this machine's. It must outlive the inputs.
  explicit RecordFiles(FileSystem* remote) : remote_(remote) {}

  // The file of that name, those below the folder, or those that a glob matches, sorted. Throws if
  // there is none.
  std::vector<RecordFile> Find(const std::string& location) const;

  // What cannot be read twice, such as a pipe, is copied into `scratch`, which must outlive it.
  RecordInput Open(const std::string& path, ScratchFile& scratch) const;

 private:
  FileSystem* remote_;
};

// For messages.
std::string RecordFileName(const std::string& location);

}  // namespace forage::files
