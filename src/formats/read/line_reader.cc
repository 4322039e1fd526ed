#include "formats/read/line_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "formats/format_table.h"
#include "formats/read/codecs.h"
#include "formats/read/conversion.h"
#include "formats/read/line_blocks.h"
#include "formats/read/line_decoder.h"

namespace forage {
namespace {

class LineReader : public BatchReader {
 public:
  LineReader(const InputFile& file, const FileRead& read)
      : blocks_(file, read.path.Name(), LineSettings::From(read.layout->properties),
                read.begin_byte, read.end_byte),
        columns_(read, FieldMatch::kByPosition),
        decoder_(NewLineDecoder(read, columns_)),
        rows_max_(columns_.BatchRowsMax()) {}

  Batch Next() override {
    DecodedCounts counts;
    while (counts.rows == 0) {
      if (lines_.empty()) lines_ = blocks_.Next();
      if (lines_.empty()) return nullptr;
      try {
        decoder_->Decode(lines_, rows_max_, columns_.builders(), counts);
      } catch (const Error& error) {
        error.ThrowAt(
            fmt::format("line {}", blocks_.CountLinesBefore() + lines_read_ + counts.lines + 1));
      }
    }
    lines_read_ += counts.lines;
    return columns_.Finish(counts.rows);
  }

 private:
  LineBlocks blocks_;
  StoredColumns columns_;
  std::unique_ptr<LineDecoder> decoder_;
  std::string_view lines_;
  std::int64_t rows_max_;
  std::int64_t lines_read_ = 0;
};

}  // namespace

// As in Hive, lines are read with the layout's own columns, which become the table's by position.
std::unique_ptr<LineDecoder> NewLineDecoder(const FileRead& read, StoredColumns& columns) {
  ColumnPositions positions;
  for (std::size_t i = 0; i < read.columns.size(); ++i) {
    const std::size_t position = read.columns[i].position;
    if (position >= read.layout->columns.size()) continue;
    positions.push_back(position);
    columns.Add(i, read.layout->columns[position].type);
  }
  return SpecOf(read.layout->format.Kind()).new_decoder(read, std::move(positions));
}

bool CanSplitLines(const FileLayout& layout, const Path& path) {
  return LineSettings::From(layout.properties).CanSplit(path.Name());
}

std::unique_ptr<BatchReader> OpenLineReader(const InputFile& file, const FileRead& read) {
  return std::make_unique<LineReader>(file, read);
}

std::int64_t EstimateLines(const InputFile& file, const FileRead& read) {
  constexpr std::int64_t kUsualCompression = 4;
  const std::string name = read.path.Name();
  LineBlocks blocks(file, name, LineSettings::From(read.layout->properties), 0, file.size_bytes());
  const std::string_view sample = blocks.Next();
  const std::int64_t sample_lines = std::ranges::count(sample, '\n');
  const std::int64_t sample_bytes = std::ssize(sample);
  if (blocks.Next().empty()) return sample_lines;
  const std::int64_t bytes = file.size_bytes() * (HasCodecSuffix(name) ? kUsualCompression : 1);
  return std::max(sample_lines, bytes / (sample_bytes / sample_lines));
}

}  // namespace forage
