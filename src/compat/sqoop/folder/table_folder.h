#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <vector>

#include "compat/sqoop/folder/export_folder.h"

namespace forage {

// How the files of an export's folder become rows. Files are read one after another.
class FolderLayout {
 public:
  virtual ~FolderLayout() = default;

  virtual std::unique_ptr<BatchReader> Open(const Path& file) = 0;
  // The columns of `schema`, for a batch of the file that was opened last.
  virtual arrow::ArrayDataVector Arrange(const arrow::RecordBatch& batch) = 0;

  Schema schema;
};

// For `files`, which lie in the table's folder. `read` must outlive it.
std::unique_ptr<FolderLayout> TableFolderLayout(Warehouse& warehouse, const Table& table,
                                                const FolderRead& read,
                                                const std::vector<FileInfo>& files);

Error ColumnCountError(std::string place, const Schema& source, const FolderRead& read);

}  // namespace forage
