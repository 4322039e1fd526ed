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

}  // namespace

std::size_t EndOfQuotedField(std::string_view text, std::size_t at, bool has_escapes) {
  do {
    at = has_escapes ? text.find_first_of("\"\\", at + 1) : text.find('"', at + 1);
    if (at == std::string_view::npos) break;
    ++at;
  } while (text[at - 1] == '\\' || (at < text.size() && text[at] == '"'));
  return at;
}

inline bool CellSplitter::IsDelimiterAt(std::string_view row, std::size_t at) const {
  const std::string& delimiter = dialect_.delimiter;
  return row[at] == delimiter[0] &&
         (delimiter.size() == 1 || row.substr(at).starts_with(delimiter));
}

inline std::size_t CellSplitter::EndOfPlainField(std::string_view row, std::size_t at) const {
  if (dialect_.has_escapes) {
    while (at < row.size() && !IsDelimiterAt(row, at)) at += row[at] == '\\' ? 2 : 1;
  } else {
    at = dialect_.delimiter.size() == 1 ? row.find(dialect_.delimiter[0], at)
                                        : row.find(dialect_.delimiter, at);
  }
  return std::min(at, row.size());
}

std::size_t CellSplitter::EndOfCheckedQuotes(std::string_view row, std::size_t at) const {
  const std::size_t end = EndOfQuotedField(row, at, dialect_.has_escapes);
  if (end == row.size() || (end < row.size() && IsDelimiterAt(row, end))) return end;
  throw Error({.cause = end == std::string_view::npos ? "a quoted field is not closed"
                                                      : "text follows the closing quote of " +
                                                            Quoted(row.substr(at, end - at)),
               .fix = std::string(kQuotesFix)});
}

inline bool CellSplitter::IsNull(std::string_view field) const {
  const std::vector<std::string>& nulls = dialect_.null_texts;
  if (dialect_.has_escapes && field == "\\N") return true;
  if (nulls.empty()) return field.empty() && !dialect_.has_escapes;
  return std::ranges::find(nulls, field) != nulls.end();
}

std::string_view CellSplitter::Decoded(std::string_view field, bool is_quoted) {
  if (!(is_quoted && field.find('"') != std::string_view::npos) &&
      !(dialect_.has_escapes && field.find('\\') != std::string_view::npos)) {
    return field;
  }
  char* const begin = decoded_.Room(field.size());
  char* out = begin;
  for (std::size_t at = 0; at < field.size(); ++at) {
    if (dialect_.has_escapes && field[at] == '\\' && at + 1 < field.size()) {
      *out++ = MysqlEscapedByte(field[++at]);
    } else {
      *out++ = field[at];
      if (is_quoted && field[at] == '"') ++at;
    }
  }
  decoded_.Keep(out);
  return {begin, out};
}

void CellSplitter::Split(std::string_view row, std::vector<TextValue>& cells) {
  decoded_.Truncate(0);
  decoded_.Room(row.size());  // With room for the whole row, no decoded cell moves.
  for (std::size_t at = 0;;) {
    TextValue& cell = cells.emplace_back();
    std::size_t end = 0;
    if (dialect_.has_quotes && at < row.size() && row[at] == '"') {
      end = EndOfCheckedQuotes(row, at);
      cell.kind = TextValue::Kind::kCell;
      cell.text = Decoded(row.substr(at + 1, end - at - 2), true);
    } else {
      end = EndOfPlainField(row, at);
      const std::string_view field(row.data() + at, end - at);
      cell.kind = IsNull(field) ? TextValue::Kind::kNull : TextValue::Kind::kCell;
      cell.text = dialect_.has_escapes ? Decoded(field, false) : field;
    }
    if (end == row.size()) return;
    at = end + dialect_.delimiter.size();
    if (dialect_.has_space_after_delimiter && at < row.size() && row[at] == ' ') ++at;
  }
}

}  // namespace forage
