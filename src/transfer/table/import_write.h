#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/interface/output.h"
#include "transfer/table/import_request.h"

namespace forage {

// What a commit has added files to, in Hive's folders.
struct WrittenFiles {
  std::vector<std::vector<std::string>> partitions;
  bool has_rows = false;
  bool has_rejects = false;
};

// What BeginImport() would refuse before it reads a row. It takes no lock and changes nothing.
void RehearseImport(Warehouse& warehouse, Input& input, const ImportRequest& request);

// Waits for the table's other writers. The commit fills in `written`.
std::unique_ptr<Write> BeginImport(Warehouse& warehouse, Input& input, const ImportRequest& request,
                                   WrittenFiles& written);

}  // namespace forage
