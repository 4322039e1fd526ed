#include "formats/records/delimited_cells.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

char MysqlEscapedByte(char letter) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kBytes("\0\b\n\r\t\x1A", kLetters.size());
  const std::size_t index = kLetters.find(letter);
  return index == std::string_view::npos ? letter : kBytes[index];
}

[[noreturn, gnu::noinline]] void RefuseQuotes(std::string_view row, std::size_t at,
                                              std::size_t end) {
  throw Error({.cause = end == std::string_view::npos ? "a quoted field is not closed"
                                                      : "text follows the closing quote of " +
                                                            Quoted(row.substr(at, end - at)),
               .fix = std::string(kQuotesFix)});
}

}  // namespace

inline bool CellSplitter::IsDelimiterAt(std::string_view row, std::size_t at) const {
  const std::string& delimiter = dialect_.delimiter;
  return row[at] == delimiter[0] &&
         (delimiter.size() == 1 || row.substr(at).starts_with(delimiter));
}

[[gnu::always_inline]] inline FieldEnd CellSplitter::EndOfPlainField(ByteFinder& finder,
                                                                     std::size_t at) const {
  const std::string_view row = finder.text();
  for (bool needs_decoding = false;; ++at) {
    at = finder.Find(at);
    if (at == row.size() || IsDelimiterAt(row, at)) return {at, needs_decoding};
    if (dialect_.has_escapes && row[at] == '\\') {
      ++at;
      needs_decoding = true;
    }
  }
}

inline bool CellSplitter::IsNull(std::string_view field) const {
  const std::vector<std::string>& nulls = dialect_.null_texts;
  if (dialect_.has_escapes && field == "\\N") return true;
  if (nulls.empty()) return field.empty() && !dialect_.has_escapes;
  return std::ranges::find(nulls, field) != nulls.end();
}

std::string_view CellSplitter::Decoded(std::string_view field, bool is_quoted) {
  const char escape = dialect_.has_escapes ? '\\' : '"';
  ByteFinder finder(field, escape, is_quoted ? '"' : escape);
  char* const begin = decoded_.Room(field.size());
  char* out = begin;
  for (std::size_t at = 0; at < field.size();) {
    const std::size_t special = finder.Find(at);
    CopyBytes(out, field.data() + at, special - at);
    out += special - at;
    if (special == field.size()) break;
    const bool is_escape = field[special] == '\\' && special + 1 < field.size();
    *out++ = is_escape ? MysqlEscapedByte(field[special + 1]) : field[special];
    at = special + 2;
  }
  decoded_.Keep(out);
  return {begin, out};
}

std::size_t CellSplitter::Split(std::string_view padded_row, std::span<TextValue> cells) {
  const std::string_view row = padded_row;
  decoded_.Truncate(0);
  decoded_.Room(row.size());  // With room for the whole row, no decoded cell moves.
  const char delimiter = dialect_.delimiter[0];
  const bool has_quotes = dialect_.has_quotes;
  const bool has_escapes = dialect_.has_escapes;
  const bool skips_space = dialect_.has_space_after_delimiter;
  const std::size_t delimiter_size = dialect_.delimiter.size();
  const bool is_plain = delimiter_size == 1 && !has_escapes;
  ByteFinder delimiters(row, delimiter, has_escapes ? '\\' : delimiter);
  ByteFinder quotes(row, '"', has_escapes ? '\\' : '"');
  TextValue surplus;
  for (std::size_t at = 0, count = 0;;) {
    TextValue& cell = count < cells.size() ? cells[count] : surplus;
    ++count;
    FieldEnd end;
    if (has_quotes && at < row.size() && row[at] == '"') {
      end = EndOfQuotedField(quotes, at, has_escapes);
      if (end.at > row.size() || (end.at < row.size() && !IsDelimiterAt(row, end.at)))
        RefuseQuotes(row, at, end.at);
      const std::string_view field(row.data() + at + 1, end.at - at - 2);
      cell.kind = TextValue::Kind::kCell;
      cell.text = end.needs_decoding ? Decoded(field, true) : field;
    } else {
      end = is_plain ? FieldEnd{delimiters.Find(at)} : EndOfPlainField(delimiters, at);
      const std::string_view field(row.data() + at, end.at - at);
      cell.kind = IsNull(field) ? TextValue::Kind::kNull : TextValue::Kind::kCell;
      cell.text = end.needs_decoding ? Decoded(field, false) : field;
    }
    if (end.at == row.size()) return count;
    at = end.at + delimiter_size;
    if (skips_space && at < row.size() && row[at] == ' ') ++at;
  }
}

}  // namespace forage
