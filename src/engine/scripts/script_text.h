#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <vector>

#include "formats/read/line_decoder.h"
#include "formats/row_encoder.h"
#include "hiveql/analysis/stages.h"

// Rows as the lines that a script reads and prints. The constructors refuse what is not supported.
namespace forage::engine {

class ScriptEncoder {
 public:
  ScriptEncoder(const hiveql::QueryStage& stage, const Properties& settings);

  // Valid until the next call.
  std::string_view Encode(const arrow::RecordBatch& batch);
  // Whether a value has held a line break, so that its row became several lines.
  bool has_split_row() const { return has_split_row_; }

 private:
  Schema schema_;
  bool escapes_;
  std::vector<std::size_t> json_columns_;
  std::unique_ptr<RowEncoder> encoder_;
  ByteBuffer lines_;
  ByteBuffer escaped_;
  std::vector<std::size_t> ends_;
  bool has_split_row_ = false;
};

class ScriptDecoder {
 public:
  // `met_invalid_text` is set once a string is not UTF-8.
  ScriptDecoder(const hiveql::QueryStage& stage, const Properties& settings,
                const std::vector<std::size_t>& columns, std::atomic<bool>* met_invalid_text);

  // Takes the script's output in any pieces. Call it only after Next() has given null.
  void Append(std::string_view bytes);
  // The output has ended, so a last line needs no line break.
  void Finish();
  // Null when no whole line is left.
  Batch Next();

 private:
  bool escapes_;
  FileRead read_;
  std::unique_ptr<LineDecoder> decoder_;
  BatchBuilder builder_;
  ByteBuffer pending_;  // What follows the last line break.
  ByteBuffer block_;
  std::string_view lines_;
  bool follows_carriage_return_ = false;
};

}  // namespace forage::engine
