#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "formats/csv/csv_format.h"
#include "formats/csv/csv_layout.h"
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
    if (!positions_.empty()) fields_needed_ = std::ranges::max(positions_) + 1;
  }

 private:
  void DecodeLine(std::string_view line, std::span<ColumnBuilder> columns) override {
    starts_.assign(1, 0);
    text_.Truncate(0);
    if (!line.empty()) SplitLine(line);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::size_t field = positions_[i];
      if (field + 1 >= starts_.size() ||
          !AppendParsed(text_.view().substr(starts_[field], starts_[field + 1] - starts_[field]),
                        columns[i])) {
        columns[i].AppendNull();
      }
    }
  }

  void SplitLine(std::string_view line) {
    bool in_quotes = false;
    bool in_field = false;
    std::string_view rest = line;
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
    while (!rest.empty() && starts_.size() <= fields_needed_) {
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
        starts_.push_back(text_.size());
        in_field = false;
      } else {
        std::size_t size = 1;
        while (size < rest.size() && !may_be_special_[static_cast<unsigned char>(rest[size])])
          ++size;
        text_.Append(rest.substr(0, size));
        rest.remove_prefix(size);
        in_field = true;
      }
    }
    if (!in_quotes) starts_.push_back(text_.size());
  }

  void KeepInnerQuote(std::string_view before, std::string_view after) {
    if (after.empty() || after.starts_with(layout_.separator) ||
        before.ends_with(layout_.separator) || CountCharacters(before.substr(0, 12)) <= 2) {
      return;
    }
    const std::string_view field = text_.view().substr(starts_.back());
    if (!field.empty() && field.find_last_not_of(" \t\f\v") == std::string_view::npos) {
      text_.Truncate(starts_.back());
    } else {
      text_.Append(layout_.quote);
    }
  }

  CsvLayout layout_;
  ColumnPositions positions_;
  std::size_t fields_needed_ = 0;
  std::array<bool, 256> may_be_special_ = {};
  ByteBuffer text_;
  std::vector<std::size_t> starts_;
};

}  // namespace

std::unique_ptr<LineDecoder> NewCsvDecoder(const FileRead& read, ColumnPositions positions) {
  return std::make_unique<CsvDecoder>(read, std::move(positions));
}

}  // namespace forage
