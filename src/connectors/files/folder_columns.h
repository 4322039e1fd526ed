#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/files/record_files.h"
#include "formats/infer/record_plan.h"
#include "types/stream.h"

namespace forage::files {

// The columns whose values are in the names of the files' folders, as in dt=2024-01-31.
class FolderColumns {
 public:
  // Takes the files' folders, in the order in which the files are read.
  FolderColumns(const std::vector<RecordFile>& files, Spelling spelling);

  const std::vector<std::string>& names() const { return names_; }

  // Once for each file, in order.
  void CountRecords(std::int64_t records) { record_counts_.push_back(records); }

  // The files' own columns, followed by those that only the folders have.
  Schema Plan(const Schema& own, ColumnChoice choice, std::vector<std::string>& notes);

  // No batch of `rows` may span two files. The reader must not outlive this object.
  std::unique_ptr<BatchReader> AddTo(std::unique_ptr<BatchReader> rows) const;

 private:
  class Reader;

  const std::vector<RecordFile>& files_;
  Spelling spelling_;
  std::vector<std::string> names_;
  std::vector<std::int64_t> record_counts_;
  RecordPlan plan_;
  Schema schema_;
};

}  // namespace forage::files
