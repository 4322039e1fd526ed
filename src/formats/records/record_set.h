#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/infer/column_choice.h"
#include "formats/records/record_input.h"
#include "formats/records/scratch_file.h"
#include "types/stream.h"

namespace forage {

// What the first pass over an input found.
struct InputSurvey {
  std::int64_t records = 0;
  std::uint64_t records_hash = 0;  // Equal for a page that was sent twice.
  std::string envelope;            // The JSON around the records, if there is any.
  std::string last_record;         // Of JSON.
  RecordsForm form = RecordsForm::kList;
};

// The records of several inputs, read twice: once for their types, and once for their values.
class RecordSet {
 public:
  virtual ~RecordSet() = default;

  virtual InputSurvey Add(RecordInput input) = 0;
  // After the last Add(). Appends what the user should know to `notes`.
  virtual Schema Plan(const ColumnChoice& choice, std::vector<std::string>& notes) = 0;
  // The rows in their order, after Plan(). The reader must not outlive the set.
  virtual std::unique_ptr<BatchReader> Open() = 0;
};

// CSV, TSV and JSON.
std::unique_ptr<RecordSet> NewTextRecords(RecordOptions options);
// Parquet and ORC. Compressed files are unpacked into `scratch`, which must outlive the set.
std::unique_ptr<RecordSet> NewColumnarRecords(const std::string& zone, ScratchFile& scratch);

}  // namespace forage
