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
  std::string name;  // The end of the path, below the folders that the user wrote out.
  FileInfo listed;   // Only of a file that is not on this machine.
};

// What tells one state of a file from another, short of reading it.
struct FileVersion {
  std::string modified;  // Its time, which it keeps when it is renamed.
  std::string stamp;     // It changes with any write, but for one in the same tick of the clock.
  std::int64_t changed_seconds = 0;
};

// Finds and opens the files of an import.
class RecordFiles {
 public:
  // `remote` is null for this machine's files, and must outlive the inputs. `server` is the URL
  // that comes before its paths, or empty for forage's file system.
  RecordFiles(FileSystem* remote, std::string server)
      : remote_(remote), server_(std::move(server)) {}

  // The file of that name, those below the folder, or those that a glob matches, sorted. Throws if
  // there is none, unless `may_be_empty` and the folder exists.
  std::vector<RecordFile> Find(const std::string& location, bool may_be_empty) const;

  // The same from any working directory.
  std::string WholePath(const RecordFile& file) const;
  // Throws for what is not a plain file.
  FileVersion VersionOf(const RecordFile& file) const;

  // What cannot be read twice, such as a pipe, is copied into `scratch`, which must outlive it.
  RecordInput Open(const std::string& path, ScratchFile& scratch) const;

 private:
  FileSystem* remote_;
  std::string server_;
};

// For messages.
std::string RecordFileName(const std::string& location);

}  // namespace forage::files
