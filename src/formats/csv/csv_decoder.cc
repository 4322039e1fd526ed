#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/text.h"
#include "formats/csv/csv_format.h"
#include "formats/csv/csv_layout.h"
#include "formats/read/byte_finder.h"
#include "types/value_parse.h"

namespace forage {
namespace {

// Splits a line as opencsv 2.3 does, with its oddities: an escape that escapes nothing is dropped,
// a quote in the middle of a field stays, and a field whose quote never closes is lost.
class CsvDecoder : public SingleLineDecoder {
 public:
  CsvDecoder(const FileRead& read, ColumnPositions positions)
      : SingleLineDecoder(read),
        layout_(CsvLayout::From(read.layout->properties)),
        positions_(std::move(positions)) {
    for (const char first : {layout_.separator[0], layout_.quote[0], layout_.escape[0]}) {
      may_be_special_[static_cast<unsigned char>(first)] = true;
    }
    has_simple_layout_ =
        layout_.separator.size() + layout_.quote.size() + layout_.escape.size() == 3;
    if (!positions_.empty()) fields_needed_ = std::ranges::max(positions_) + 1;
  }

 private:
  void DecodeLine(std::string_view line, std::span<ColumnBuilder> columns) override {
    fields_.clear();
    if (!line.empty()) SplitLine(line);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::size_t field = positions_[i];
      if (field >= fields_.size() || !AppendParsed(fields_[field], columns[i]))
        columns[i].AppendNull();
    }
  }

  void SplitLine(std::string_view line) {
    text_.Truncate(0);
    text_.Room(line.size());  // With room for the whole line, no field moves.
    for (std::size_t at = 0; at <= line.size() && fields_.size() < fields_needed_;) {
      if (!has_simple_layout_ || !TakeUsualField(line, at)) at = TakeAnyField(line, at);
    }
  }

  // Most fields have no escape, and no quotes but a pair around them. These need no copy.
  bool TakeUsualField(std::string_view line, std::size_t& at) {
    const unsigned char separator = layout_.separator[0];
    const unsigned char quote = layout_.quote[0];
    const unsigned char escape = layout_.escape[0];
    const char* const line_end = line.data() + line.size();
    const bool is_quoted = at < line.size() && line[at] == layout_.quote[0];
    const unsigned char stop = is_quoted ? quote : separator;
    const char* const begin = line.data() + at + (is_quoted ? 1 : 0);
    const char* const end = FindByte(begin, line_end, [&](auto byte) {
      return (byte == stop) | (byte == quote) | (byte == escape);
    });
    if (is_quoted && (end == line_end || *end != layout_.quote[0])) return false;
    const char* const after = end + (is_quoted ? 1 : 0);
    if (after != line_end && *after != layout_.separator[0]) return false;
    fields_.emplace_back(begin, end);
    at = after + 1 - line.data();
    return true;
  }

  // Returns where the next field starts, which after the last is beyond the line.
  std::size_t TakeAnyField(std::string_view line, std::size_t at) {
    bool in_quotes = false;
    bool in_field = false;
    field_begin_ = text_.size();
    std::string_view rest = line.substr(at);
    const auto take = [&](std::string_view character) {
      if (rest.empty() || rest[0] != character[0]) return false;
      if (character.size() > 1 && !rest.starts_with(character)) return false;
      rest.remove_prefix(character.size());
      return true;
    };
    const auto take_literally = [&](std::string_view character) {
      if (!(in_quotes || in_field) || !take(character)) return false;
      text_.Append(character);
      return true;
    };
    while (!rest.empty()) {
      const std::string_view before = line.substr(0, line.size() - rest.size());
      if (take(layout_.escape)) {
        if (!take_literally(layout_.quote)) take_literally(layout_.escape);
      } else if (take(layout_.quote)) {
        if (!take_literally(layout_.quote)) {
          KeepInnerQuote(before, rest);
          in_quotes = !in_quotes;
        }
        in_field = !in_field;
      } else if (!in_quotes && take(layout_.separator)) {
        fields_.push_back(text_.view().substr(field_begin_));
        return before.size() + layout_.separator.size();
      } else {
        std::size_t size = 1;
        while (size < rest.size() && !may_be_special_[static_cast<unsigned char>(rest[size])])
          ++size;
        text_.Append(rest.substr(0, size));
        rest.remove_prefix(size);
        in_field = true;
      }
    }
    if (!in_quotes) fields_.push_back(text_.view().substr(field_begin_));
    return line.size() + 1;
  }

  void KeepInnerQuote(std::string_view before, std::string_view after) {
    if (after.empty() || after.starts_with(layout_.separator) ||
        before.ends_with(layout_.separator) || CountCharacters(before.substr(0, 12)) <= 2) {
      return;
    }
    const std::string_view field = text_.view().substr(field_begin_);
    if (!field.empty() && field.find_last_not_of(" \t\f\v") == std::string_view::npos) {
      text_.Truncate(field_begin_);
    } else {
      text_.Append(layout_.quote);
    }
  }

  CsvLayout layout_;
  ColumnPositions positions_;
  std::size_t fields_needed_ = 0;
  std::array<bool, 256> may_be_special_ = {};
  bool has_simple_layout_ = false;  // Each of its characters is one byte.
  std::vector<std::string_view> fields_;
  ByteBuffer text_;  // Of the fields that differ from their spelling.
  std::size_t field_begin_ = 0;
};

}  // namespace

std::unique_ptr<LineDecoder> NewCsvDecoder(const FileRead& read, ColumnPositions positions) {
  return std::make_unique<CsvDecoder>(read, std::move(positions));
}

}  // namespace forage
