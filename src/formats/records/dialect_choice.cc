#include "formats/records/dialect_choice.h"

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <utf8proc.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "formats/records/delimited_rows.h"

namespace forage {
namespace {

constexpr std::size_t kSniffedRowsMax = 20;

// The first rows that are not blank, with a lone quote for each quoted part.
std::vector<std::string> UnquotedRows(const TextWindow& window, bool has_quotes) {
  const std::string_view text = window.rest();
  std::vector<std::string> rows(1);
  ByteFinder quotes(text, '"', '"');
  for (std::size_t at = 0; at < text.size() && rows.size() <= kSniffedRowsMax; ++at) {
    std::string& row = rows.back();
    if (text[at] == '\r' || text[at] == '\n') {
      if (!Trim(row).empty()) rows.emplace_back();
      rows.back().clear();
      continue;
    }
    row += text[at];
    if (has_quotes && text[at] == '"')
      at = std::min(EndOfQuotedField(quotes, at, false).at, text.size()) - 1;
  }
  if (rows.size() > 1 && rows.back().empty()) rows.pop_back();
  return rows;
}

// The one that most rows have. A file's name only breaks a tie, as spreadsheets save with any.
char LikeliestDelimiter(const std::vector<std::string>& rows, RecordFormat format) {
  const bool is_tsv = format == RecordFormat::kTsv;
  const std::string_view candidates = is_tsv ? "\t,;|" : ",;\t|";
  const auto score = [&](char candidate) {
    const auto in_first = std::ranges::count(rows[0], candidate);
    const auto holders = std::ranges::count_if(
        rows, [&](const std::string& row) { return row.find(candidate) != std::string::npos; });
    const auto alike = std::ranges::count_if(rows, [&](const std::string& row) {
      return std::ranges::count(row, candidate) == in_first;
    });
    // Missing from the first row, it must be in all those below what is then a title.
    const bool is_possible = candidate == candidates[0] || in_first > 0 ||
                             (!is_tsv && holders > 1 && holders + 1 == std::ssize(rows));
    return std::tuple(is_possible, holders, alike, candidate == '\t' && holders > 0, in_first);
  };
  return std::ranges::max(candidates, {}, score);
}

// The runs of punctuation and control characters in a row, shortest first.
std::vector<std::string> PunctuationRuns(const std::string& row) {
  std::vector<std::string> runs(1);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(row.data());
  for (std::ptrdiff_t at = 0; at < std::ssize(row);) {
    const std::ptrdiff_t begin = at;
    UChar32 symbol = 0;
    at += std::max<std::ptrdiff_t>(utf8proc_iterate(bytes + at, std::ssize(row) - at, &symbol), 1);
    if (symbol > 0 && symbol != ' ' && symbol != '_' && symbol != '"' &&
        (U_GET_GC_MASK(symbol) & (U_GC_P_MASK | U_GC_S_MASK | U_GC_CC_MASK)) != 0) {
      runs.back().append(row, begin, at - begin);
    } else if (!runs.back().empty()) {
      runs.emplace_back();
    }
  }
  std::erase(runs, "");
  std::ranges::stable_sort(runs, {}, &std::string::size);
  return runs;
}

std::vector<std::string> SplitAt(std::string_view row, std::string_view delimiter) {
  return Split(ReplaceAll(row, delimiter, "\n"), '\n');
}

// Whether a run of punctuation in the first row is a likelier delimiter than `chosen`.
bool RivalsDelimiter(const std::string& run, char chosen, const std::string& row, bool has_header) {
  if (row.find(chosen) == std::string::npos) {
    // Dates, paths, addresses and the lines of logs hold the others.
    if (run.size() == 1) return run[0] < ' ' || run == "^" || run == "~";
    return run.find_first_of("/[]()") == std::string::npos;
  }
  if (ReplaceAll(row, run, "").find(chosen) != std::string::npos) return false;
  // Under a header, the empty columns that a doubled delimiter gives are dropped.
  if (run.find_first_not_of(chosen) == std::string::npos)
    return run.size() > 1 && chosen == '|' && !has_header;
  return chosen == '|' || run.front() == run.back();
}

// A delimiter such as |+| or § would otherwise leave its pieces in the columns.
void CheckHasNoOtherDelimiter(const std::vector<std::string>& rows, char chosen, bool has_header) {
  constexpr std::size_t kRunsMax = 100;
  std::vector<std::string> runs = PunctuationRuns(rows[0]);
  runs.resize(std::min(runs.size(), kRunsMax));
  for (const std::string& run : runs) {
    if (!RivalsDelimiter(run, chosen, rows[0], has_header)) continue;
    const std::size_t width = SplitAt(rows[0], run).size();
    const auto alike =
        std::ranges::count_if(rows, [&](auto& row) { return SplitAt(row, run).size() == width; });
    // The last row in sight may be cut, or a footer.
    if (alike < std::ssize(rows) - (rows.size() > 2 ? 1 : 0)) continue;
    throw Error(
        {.cause = fmt::format("its rows all hold {}, which may part the fields", Quoted(run)),
         .fix = fmt::format("add --delimiter {}, or --delimiter {} if it does not. For a log, add "
                            "--source-format lines",
                            Quoted(run), Quoted({&chosen, 1}))});
  }
}

Dialect MysqlDialect(const TextWindow& window, const RecordOptions& options) {
  Dialect dialect{.delimiter = options.delimiter.value_or("\t"),
                  .has_quotes = options.has_quotes.value_or(false),
                  .has_escapes = true,
                  .line_end = options.line_end,
                  .null_texts = options.null_texts};
  // With quotes around all text, a line break outside them can only end a row.
  if (dialect.has_quotes) return dialect;
  if (dialect.line_end.empty()) dialect.line_end = "\n";
  const std::vector<std::string_view> rows = PeekRows(window, dialect, kSniffedRowsMax);
  if (rows.empty()) return dialect;
  const auto opens_quote = [&](std::string_view row) {
    return row.starts_with('"') || row.find(dialect.delimiter + '"') != std::string_view::npos;
  };
  const auto quoted = std::ranges::count_if(rows, opens_quote);
  if (!options.has_quotes.has_value() && (opens_quote(rows[0]) || quoted * 2 > std::ssize(rows))) {
    throw Error(
        {.cause = "a field starts with a quote, which may enclose it or be part of it",
         .fix = "add --quotes if it was written with ENCLOSED BY '\"', or else --no-quotes"});
  }
  const auto returns = std::ranges::count_if(rows, [](auto row) { return row.ends_with('\r'); });
  if (options.line_end.empty() && returns * 2 >= std::ssize(rows)) {
    throw Error({.cause = "rows end in CRLF, where the CR may be part of the last value",
                 .fix = "add --line-end crlf if it was written with LINES TERMINATED BY '\\r\\n', "
                        "or else --line-end lf"});
  }
  return dialect;
}

}  // namespace

Dialect ChooseDialect(const TextWindow& window, RecordFormat format, const RecordOptions& options) {
  if (options.layout == RecordLayout::kMysql) return MysqlDialect(window, options);
  Dialect dialect{.has_quotes = options.has_quotes.value_or(true),
                  .null_texts = options.null_texts};
  const std::vector<std::string> rows = UnquotedRows(window, dialect.has_quotes);
  if (options.delimiter) {
    dialect.delimiter = *options.delimiter;
  } else {
    dialect.delimiter = LikeliestDelimiter(rows, format);
    CheckHasNoOtherDelimiter(rows, dialect.delimiter[0], options.HasHeader());
  }
  const std::vector<std::string> names = SplitAt(rows[0], dialect.delimiter);
  dialect.has_space_after_delimiter =
      options.HasHeader() && names.size() > 1 && !names[0].starts_with(' ') &&
      std::all_of(names.begin() + 1, names.end(), [](auto& name) { return name.starts_with(' '); });
  return dialect;
}

}  // namespace forage
