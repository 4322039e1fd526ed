#pragma once

#include <memory>
#include <string>

#include "connectors/records/record_read.h"

namespace forage::files {

struct FileRequest {
  std::string location;          // A file, a folder, a glob, or "-" for standard input.
  bool is_on_machine = true;     // Otherwise the location is in forage's file system.
  bool ignores_folders = false;  // Otherwise folders such as dt=2024-01-31 give columns.
  RecordRequest records;
};

std::unique_ptr<Input> NewInput(FileRequest request);

}  // namespace forage::files
