#include "formats/records/delimited_rows.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

bool StartsField(std::string_view row, std::size_t at, const Dialect& dialect) {
  if (dialect.has_space_after_delimiter && at > 1 && row[at - 1] == ' ') --at;
  return at == 0 || row[at - 1] == dialect.delimiter[0];
}

// The fast path for plain CSV, which looks only at quotes and line ends.
[[gnu::always_inline]] inline std::size_t EndOfCsvRow(std::string_view text,
                                                      const Dialect& dialect) {
  ByteFinder finder(text, '\r', '\n', dialect.has_quotes ? '"' : '\n');
  for (std::size_t at = 0;;) {
    at = finder.Find(at);
    if (at == text.size() || text[at] != '"') return at;
    at = StartsField(text, at, dialect) ? EndOfQuotedField(finder, at, false).at : at + 1;
    if (at >= text.size()) return at;
  }
}

bool IsLineEndAt(std::string_view text, std::size_t at, const Dialect& dialect) {
  return (text[at] == '\r' || text[at] == '\n') && text.substr(at).starts_with(dialect.line_end);
}

std::size_t EndOfAnyRow(std::string_view text, const Dialect& dialect) {
  ByteFinder quotes(text, '"', '\\');
  std::size_t at = 0;
  for (std::size_t field = 0; at < text.size() && !IsLineEndAt(text, at, dialect);) {
    if (dialect.has_quotes && at == field && text[at] == '"') {
      at = EndOfQuotedField(quotes, at, dialect.has_escapes).at;
      if (at == std::string_view::npos) return at;
    } else if (text[at] == dialect.delimiter[0] && text.substr(at).starts_with(dialect.delimiter)) {
      at += dialect.delimiter.size();
      if (dialect.has_space_after_delimiter && text.substr(at).starts_with(' ')) ++at;
      field = at;
    } else {
      at += dialect.has_escapes && text[at] == '\\' ? 2 : 1;
    }
  }
  return std::min(at, text.size());
}

// The place of the line end, or the text's size. npos inside a quoted field.
[[gnu::always_inline]] inline std::size_t EndOfRow(std::string_view text, const Dialect& dialect) {
  if (!dialect.has_escapes) {
    if (!dialect.line_end.empty()) return std::min(text.find(dialect.line_end), text.size());
    if (dialect.delimiter.size() == 1 || !dialect.has_quotes) return EndOfCsvRow(text, dialect);
  }
  return EndOfAnyRow(text, dialect);
}

inline std::size_t PastLineEnd(std::string_view text, std::size_t end) {
  if (end + 1 >= text.size()) return text.size();
  return end + (text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
}

}  // namespace

std::optional<std::string_view> TakeRow(TextWindow& window, const Dialect& dialect) {
  while (true) {
    const std::string_view text = window.rest();
    const std::size_t end = EndOfRow(text, dialect);
    // One more byte must be in sight, to tell CR from CRLF.
    if ((end == std::string_view::npos || end + 1 >= text.size()) &&
        window.Grow(dialect.has_quotes ? kQuotesFix : "")) {
      continue;
    }
    if (text.empty()) return std::nullopt;
    if (end == std::string_view::npos) {
      throw Error({.cause = "a quoted field is never closed, so the text may be cut off",
                   .fix = std::string(kQuotesFix)});
    }
    if (dialect.has_escapes && end == text.size()) {
      throw Error({.cause = "the last row has no line end, which MySQL always writes",
                   .fix = "check that the file is whole, and its --line-end"});
    }
    window.Skip(PastLineEnd(text, end));
    return text.substr(0, end);
  }
}

std::vector<std::string_view> PeekRows(const TextWindow& window, const Dialect& dialect,
                                       std::size_t rows_max) {
  std::vector<std::string_view> rows;
  for (std::string_view text = window.rest(); !text.empty() && rows.size() < rows_max;) {
    const std::size_t end = EndOfRow(text, dialect);
    if (end > text.size() || (end == text.size() && !window.HoldsTheEnd())) break;
    if (!Trim(text.substr(0, end)).empty()) rows.push_back(text.substr(0, end));
    text.remove_prefix(PastLineEnd(text, end));
  }
  return rows;
}

}  // namespace forage
