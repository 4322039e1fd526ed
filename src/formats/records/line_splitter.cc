#include <array>

#include "formats/records/delimited_rows.h"
#include "formats/records/record_splitter.h"

namespace forage {
namespace {

class LineSplitter : public RecordSplitter {
 public:
  LineSplitter(const RecordInput& input, const RecordOptions& options)
      : options_(options), window_(input), lines_to_skip_(options.skipped_lines.value_or(0)) {
    field_names_ = options.field_names;
  }

  std::optional<std::string_view> Next() override {
    std::optional<std::string_view> line;
    do {
      offset_ = window_.offset();
      line = TakeRow(window_, dialect_);
    } while (line && lines_to_skip_-- > 0);
    if (line && line->ends_with('\r')) line->remove_suffix(1);
    return line;
  }

  ChunkParser NewParser() const override {
    return [this](RecordChunk& chunk, const TakeRecord& take) {
      std::array<TextValue, 2> record = {
          {{TextValue::Kind::kObject, 2}, {TextValue::Kind::kCell, 1, field_names_[0]}}};
      chunk.ForEachRecord(!options_.spelling.has_raw_bytes, [&](std::string_view line) {
        record[1].text = line;
        take(record[0]);
      });
    };
  }

 private:
  const RecordOptions& options_;
  const Dialect dialect_{.has_quotes = false, .line_end = "\n"};
  TextWindow window_;
  std::int64_t lines_to_skip_;
};

}  // namespace

std::unique_ptr<RecordSplitter> SplitLines(const RecordInput& input, const RecordOptions& options) {
  return std::make_unique<LineSplitter>(input, options);
}

}  // namespace forage
