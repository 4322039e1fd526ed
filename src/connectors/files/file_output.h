#pragma once

#include <memory>

#include "connectors/interface/output.h"
#include "formats/records/record_writer.h"

namespace forage::files {

struct FileExport {
  Path path;              // On this machine.
  bool replaces = false;  // Otherwise a file that exists is refused.
  FileStyle style;
};

// The file appears whole, or not at all.
std::unique_ptr<Output> NewOutput(FileExport request);

}  // namespace forage::files
