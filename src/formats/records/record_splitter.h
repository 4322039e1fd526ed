#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "formats/json/json_parser.h"
#include "formats/records/text_window.h"

namespace forage {

// A record's fault that may mean that other records are misread, so it is never set aside.
class TextInDoubt : public Error {
 public:
  using Error::Error;
};

// Whole records, not yet parsed, each followed by a line feed. They are padded for a ByteFinder.
struct RecordChunk {
  struct Record {
    std::size_t begin_byte;
    std::size_t size_bytes;
    std::int64_t input_offset;
  };

  ByteBuffer text;
  std::vector<Record> records;
  std::vector<Record> postponed;  // Those that follow, and that are parsed in a later round.
  // The record being worked on, and so the one at fault if the work throws.
  std::size_t current = 0;
  bool sets_faults_aside = false;
  bool is_large = false;  // It is parsed in its turn, and no buffer is kept for the next chunk.
  std::map<std::size_t, Error> faults;  // Of the records that were set aside, by their positions.

  std::string_view TextOf(const Record& record) const {
    return {text.view().data() + record.begin_byte, record.size_bytes};
  }

  // Makes the current record the last of this round.
  void PostponeRest() {
    postponed.insert(postponed.begin(), records.begin() + static_cast<std::ptrdiff_t>(current) + 1,
                     records.end());
    records.resize(current + 1);
    faults.erase(faults.upper_bound(current), faults.end());
  }

  // Passes the text of each record that has not been set aside.
  template <typename Work>
  void ForEachRecord(bool checks_utf8, const Work& work) {
    const bool has_invalid_text = checks_utf8 && !IsValidUtf8(text.view());
    for (current = 0; current < records.size(); ++current) {
      if (!faults.empty() && faults.contains(current)) continue;
      const std::string_view record = TextOf(records[current]);
      try {
        if (has_invalid_text && !IsValidUtf8(record)) throw WrongEncoding();
        // A wrong encoding may be the cause of other faults, so it is the one to report.
        if (!has_invalid_text || sets_faults_aside) work(record);
      } catch (const TextInDoubt&) {
        throw;
      } catch (const Error& error) {
        if (!sets_faults_aside) throw;
        faults.emplace(current, error);
      }
    }
  }
};

using TakeRecord = std::function<void(const TextValue& record)>;
// Parses a chunk, and hands over each record as an object. One per thread.
using ChunkParser = std::function<void(RecordChunk& chunk, const TakeRecord& take)>;

// Finds where a text's records begin and end, which is quick, and leaves parsing to other threads.
class RecordSplitter {
 public:
  virtual ~RecordSplitter() = default;

  // Valid until the next call. Nothing at the end.
  virtual std::optional<std::string_view> Next() = 0;
  // It must not outlive the splitter.
  virtual ChunkParser NewParser() const = 0;

  // Where the last record starts in the text, or the one that Next() failed on.
  std::int64_t offset() const { return offset_; }
  // These are complete once Next() has given nothing.
  const std::vector<std::string>& field_names() const { return field_names_; }
  std::int64_t empty_rows() const { return empty_rows_; }
  // The last JSON document, with [] for its records.
  const std::string& envelope() const { return envelope_; }
  RecordsForm form() const { return form_; }

 protected:
  std::int64_t offset_ = 0;
  std::vector<std::string> field_names_;  // A header's. Those of unnamed columns are empty.
  std::int64_t empty_rows_ = 0;
  std::string envelope_;
  RecordsForm form_ = RecordsForm::kList;
};

// For a malformed last record that no line end follows.
inline Error CutOffText() {
  return Error({.cause = "the text ends inside a record, so it may be cut off",
                .fix = "check that it is whole; if it is, end its last line"});
}

// Both arguments must outlive the splitter.
std::unique_ptr<RecordSplitter> SplitJson(const RecordInput& input, const RecordOptions& options);
std::unique_ptr<RecordSplitter> SplitLines(const RecordInput& input, const RecordOptions& options);
std::unique_ptr<RecordSplitter> SplitDelimited(const RecordInput& input,
                                               const RecordOptions& options);

}  // namespace forage
