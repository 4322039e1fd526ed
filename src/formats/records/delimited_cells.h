#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/infer/text_value.h"
#include "formats/read/byte_finder.h"

namespace forage {

struct Dialect {
  std::string delimiter = ",";
  bool has_quotes = true;
  bool has_space_after_delimiter = false;
  // As in MySQL's INTO OUTFILE: a backslash escapes the next character, and \N is NULL.
  bool has_escapes = false;
  std::string line_end;  // Empty if LF, CRLF and CR all end a row.
  std::vector<std::string> null_texts;
};

inline constexpr std::string_view kQuotesFix =
    "mend its quotes, or add --no-quotes if they are part of the text";

struct FieldEnd {
  std::size_t at = 0;
  bool needs_decoding = false;  // It has a doubled quote or an escape.
};

// The place after the quote that closes the field opened at `at`, or npos. The finder must find
// quotes, and backslashes if they escape.
[[gnu::always_inline]] inline FieldEnd EndOfQuotedField(ByteFinder& finder, std::size_t at,
                                                        bool has_escapes) {
  const std::string_view text = finder.text();
  for (bool needs_decoding = false;;) {
    at = finder.Find(at + 1);
    if (at == text.size()) return {std::string_view::npos};
    if (text[at] == '"') {
      ++at;
      if (at == text.size() || text[at] != '"') return {at, needs_decoding};
      needs_decoding = true;
    } else if (has_escapes && text[at] == '\\') {
      ++at;
      needs_decoding = true;
    }
  }
}

// Splits rows of delimited text into their cells. One per thread.
class CellSplitter {
 public:
  explicit CellSplitter(Dialect dialect) : dialect_(std::move(dialect)) {}

  // Sets the kind and the text of as many `cells` as the row has, and returns how many it has. They
  // are valid until the next call. The row must be padded, and have no line end. Throws if a quoted
  // field is not closed, or text follows it.
  std::size_t Split(std::string_view padded_row, std::span<TextValue> cells);

 private:
  bool IsDelimiterAt(std::string_view row, std::size_t at) const;
  FieldEnd EndOfPlainField(ByteFinder& finder, std::size_t at) const;
  bool IsNull(std::string_view field) const;
  std::string_view Decoded(std::string_view field, bool is_quoted);

  Dialect dialect_;
  ByteBuffer decoded_;
};

}  // namespace forage
