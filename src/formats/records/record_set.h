#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/infer/column_choice.h"
#include "formats/records/record_input.h"
#include "formats/records/scratch_file.h"
#include "types/stream.h"

namespace forage {

// What the first pass over an input found.
struct InputSurvey {
  std::int64_t records = 0;        // The malformed ones too.
  std::uint64_t records_hash = 0;  // Equal for a page that was sent twice.
  std::string envelope;            // The JSON around the records, if there is any.
  std::string last_record;         // Of JSON.
  RecordsForm form = RecordsForm::kList;
};

// A record that cannot become a row.
struct RejectedRecord {
  std::string_view source;           // The input's name.
  std::optional<std::int64_t> line;  // On which it starts, in a text.
  std::int64_t number = 0;           // Among its input's records, from 1.
  std::string_view text;             // JSON for a row of Parquet or ORC.
  const Error& error;
};

using TakeRejected = std::function<void(const RejectedRecord&)>;

// No batch is empty, or spans two inputs.
class RecordReader : public BatchReader {
 public:
  // The last batch's input, by the order in which they were added.
  virtual std::size_t input_index() const = 0;
};

// The records of several inputs, read twice: once for their types, and once for their values.
class RecordSet {
 public:
  virtual ~RecordSet() = default;

  virtual InputSurvey Add(RecordInput input) = 0;
  // After the last Add(). Appends what the user should know to `notes`.
  virtual Schema Plan(ColumnChoice choice, std::vector<std::string>& notes) = 0;
  // The rows in their order, after Plan(). `reject` is empty unless faults are set aside. The
  // reader must not outlive the set.
  virtual std::unique_ptr<RecordReader> Open(TakeRejected reject) = 0;
};

// CSV, TSV and JSON.
std::unique_ptr<RecordSet> NewTextRecords(RecordOptions options);
// Parquet and ORC. Compressed files are unpacked into `scratch`, which must outlive the set.
std::unique_ptr<RecordSet> NewColumnarRecords(const std::string& zone, ScratchFile& scratch);

}  // namespace forage
