#pragma once

#include <memory>
#include <string>

#include "connectors/files/new_files.h"
#include "connectors/records/record_read.h"

namespace forage::files {

struct FileRequest {
  std::string location;  // A file, a folder, a glob, or "-" for standard input.
  bool is_on_machine = true;
  // The file system that has the location, as its setting would name it. Empty for forage's own.
  std::string file_system;
  bool ignores_folders = false;  // Otherwise folders such as dt=2024-01-31 give columns.
  std::string file_column;       // It names each row's file. May be empty.
  bool takes_only_new = false;
  ChangedFiles changed = ChangedFiles::kStop;
  RecordRequest records;
};

std::unique_ptr<Input> NewInput(FileRequest request);

}  // namespace forage::files
