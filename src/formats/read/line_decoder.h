#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "formats/read/file_reader.h"
#include "formats/read/text_repair.h"
#include "types/column_builder.h"

namespace forage {

struct DecodedCounts {
  std::int64_t lines = 0;
  std::int64_t rows = 0;
};

// A SerDe's reading half. It fills one builder for each of the layout's columns that it was given
// the position of.
class LineDecoder {
 public:
  virtual ~LineDecoder() = default;

  // Takes at least one line off a block of LineBlocks, and not many more than `rows_max`. The next
  // call gets the rest of the block, if there is any.
  // `counts` is kept up to date, also when a line throws.
  virtual void Decode(std::string_view& lines, std::int64_t rows_max,
                      std::span<ColumnBuilder> columns, DecodedCounts& counts) {
    for (; counts.rows < rows_max && !lines.empty(); ++counts.lines) {
      const std::size_t size = lines.find('\n');
      counts.rows += DecodeRecord(lines.substr(0, size), columns) ? 1 : 0;
      lines.remove_prefix(size + 1);
    }
  }

  // One line without its end, or a record that may hold line breaks. False if it is no row.
  virtual bool DecodeRecord(std::string_view record, std::span<ColumnBuilder> columns) = 0;
};

// For the SerDes that take one line at a time, as a Java string.
class SingleLineDecoder : public LineDecoder {
 public:
  explicit SingleLineDecoder(const FileRead& read) : repair_(read.met_invalid_text) {}

  // Checking a block's text at once is far quicker than checking each line's.
  void Decode(std::string_view& lines, std::int64_t rows_max, std::span<ColumnBuilder> columns,
              DecodedCounts& counts) final {
    if (unread_bytes_ == 0) is_valid_block_ = IsValidUtf8(lines);
    LineDecoder::Decode(lines, rows_max, columns, counts);
    unread_bytes_ = lines.size();
    is_valid_block_ = is_valid_block_ && !lines.empty();
  }

  bool DecodeRecord(std::string_view record, std::span<ColumnBuilder> columns) final {
    const std::string_view line = is_valid_block_ ? record : repair_.AsUtf8(record);
    if (!IsRow(line)) return false;
    DecodeLine(line, columns);
    return true;
  }

 private:
  virtual bool IsRow(std::string_view /*line*/) const { return true; }
  virtual void DecodeLine(std::string_view line, std::span<ColumnBuilder> columns) = 0;

  TextRepair repair_;
  std::size_t unread_bytes_ = 0;  // Of the last block.
  bool is_valid_block_ = false;
};

using ColumnPositions = std::vector<std::size_t>;

}  // namespace forage
