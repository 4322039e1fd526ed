#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/infer/text_value.h"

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

// The place after the quote that closes the field opened at `at`, or npos.
std::size_t EndOfQuotedField(std::string_view text, std::size_t at, bool has_escapes);

// Splits rows of delimited text into their cells. One per thread.
class CellSplitter {
 public:
  explicit CellSplitter(Dialect dialect) : dialect_(std::move(dialect)) {}

  // Appends the cells of a row that has no line end. They have no keys, and are valid until the
  // next call. Throws if a quoted field is not closed, or text follows it.
  void Split(std::string_view row, std::vector<TextValue>& cells);

 private:
  bool IsDelimiterAt(std::string_view row, std::size_t at) const;
  std::size_t EndOfPlainField(std::string_view row, std::size_t at) const;
  std::size_t EndOfCheckedQuotes(std::string_view row, std::size_t at) const;
  bool IsNull(std::string_view field) const;
  std::string_view Decoded(std::string_view field, bool is_quoted);

  Dialect dialect_;
  ByteBuffer decoded_;
};

}  // namespace forage
