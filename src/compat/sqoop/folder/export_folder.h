#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compat/sqoop/folder/export_text.h"
#include "compat/sqoop/folder/record_class.h"
#include "connectors/interface/input.h"

namespace forage {

// Sqoop's --export-dir, whose fields fill `columns` in turn.
struct FolderRead {
  Path path;  // A folder, a file or a pattern.
  ExportedText text;
  bool has_chosen_delimiter = false;
  std::vector<ExportedColumn> columns;
  bool has_chosen_columns = false;
  // The class that Sqoop would generate for `columns`, for SequenceFiles that note none.
  std::function<RecordClass()> record_class;
};

// The rows in the order of their files, under the names of `columns`. Inside a table's folder the
// table says how files are read, and its partition values follow if there are columns for them.
// While a read lives, no commit changes its files.
std::unique_ptr<Input> NewFolderInput(FolderRead read);

}  // namespace forage
