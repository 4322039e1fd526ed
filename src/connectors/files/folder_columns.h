#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/files/record_files.h"
#include "formats/infer/record_plan.h"
#include "formats/records/record_set.h"

namespace forage::files {

// The columns whose values are in the files' paths: those of folders such as dt=2024-01-31, and one
// for the file's name.
class FolderColumns {
 public:
  // The files must outlive it. `file_column` may be empty.
  FolderColumns(const std::vector<RecordFile>& files, Spelling spelling, std::string file_column);

  std::vector<std::string> names() const;

  // For each file that is added to the records, in their order.
  void AddInput(const RecordFile& file) { inputs_.push_back(&file); }

  // The files' own columns, followed by those that only the paths have.
  Schema Plan(const Schema& own, ColumnChoice choice, std::vector<std::string>& notes);

  // The reader must not outlive this object.
  std::unique_ptr<BatchReader> AddTo(std::unique_ptr<RecordReader> rows) const;

 private:
  class Reader;

  void PlanFolders(const Schema& own, ColumnChoice choice, std::vector<std::string>& notes);

  const std::vector<RecordFile>& files_;
  Spelling spelling_;
  const std::string file_column_;
  std::vector<std::string> names_;  // Of the folders' columns.
  std::vector<const RecordFile*> inputs_;
  RecordPlan plan_;
  Schema schema_;
};

}  // namespace forage::files
