#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>

#include "base/text.h"
#include "formats/infer/value_shape.h"
#include "formats/json/json_parser.h"
#include "formats/records/delimited_parser.h"
#include "formats/records/delimited_rows.h"
#include "formats/records/dialect_choice.h"
#include "formats/records/header_evidence.h"
#include "formats/records/record_splitter.h"

namespace forage {
namespace {

CellTexts CellsOfRow(std::string_view row, const Dialect& dialect, bool blanks_nulls = false) {
  CellSplitter splitter(dialect);
  ByteBuffer room;
  // One cell more than a row may have shows that it has too many.
  const std::size_t delimiters = std::ranges::count(row, dialect.delimiter[0]);
  std::vector<TextValue> cells(std::min(delimiters, kRecordFieldsMax) + 1);
  cells.resize(std::min(cells.size(), splitter.Split(PaddedCopy(row, room), cells)));
  CellTexts texts;
  texts.reserve(cells.size());
  for (const TextValue& cell : cells)
    texts.emplace_back(blanks_nulls && cell.kind == TextValue::Kind::kNull ? "" : Trim(cell.text));
  return texts;
}

// The commonest number of cells, or `expected` where none is commoner. 0 if there are no rows.
std::size_t UsualWidth(const std::vector<CellTexts>& rows, std::size_t expected) {
  std::map<std::size_t, int> counts;
  for (const CellTexts& row : rows) ++counts[row.size()];
  const auto usual = std::ranges::max_element(counts, {}, [&](const auto& entry) {
    return std::tuple(entry.second, entry.first == expected, entry.first == rows[0].size());
  });
  return usual == counts.end() ? 0 : usual->first;
}

constexpr auto kWordsForTotal = std::to_array<std::string_view>(
    {"total", "total:", "totals", "grand total", "合计", "总计", "合计：", "总计："});

constexpr auto kMayStartTotal = [] {
  std::array<bool, 256> starts{};
  for (const std::string_view word : kWordsForTotal) {
    const auto first = static_cast<unsigned char>(word[0]);
    starts[first] = starts[first & ~0x20] = true;  // In either letter case.
  }
  return starts;
}();

inline bool StartsWithTotal(std::string_view row, char delimiter) {
  if (row.size() < 2 || !kMayStartTotal[static_cast<unsigned char>(row[row[0] == '"' ? 1 : 0])])
    return false;
  std::string_view cell = row.substr(0, row.find(delimiter));
  if (cell.size() > 2 && cell[0] == '"') cell = cell.substr(1, cell.size() - 2);
  return std::ranges::any_of(kWordsForTotal, [&](std::string_view word) {
    return cell.size() == word.size() && EqualsIgnoreCase(cell, word);
  });
}

class DelimitedSplitter : public RecordSplitter {
 public:
  DelimitedSplitter(const RecordInput& input, const RecordOptions& options)
      : format_(input.format), options_(options), window_(input) {}

  // It and NextRow() each return one variable, because copying a fresh row would stall.
  std::optional<std::string_view> Next() override {
    if (!std::exchange(has_started_, true)) ReadPreamble();
    std::optional<std::string_view> row = keys_.empty() && options_.HasHeader() ? std::nullopt
                                          : options_.footer_rows                ? NextAboveFooter()
                                                                                : NextUnlessTotal();
    if (row) Admit(*row);
    return row;
  }

  ChunkParser NewParser() const override {
    return NewDelimitedParser({dialect_, keys_, field_names_, usual_width_ > 0}, options_);
  }

 private:
  void Admit(std::string_view row) {
    if (!header_row_.empty() && row == header_row_) {
      throw Error({.cause = "it repeats the header, as when files have been joined",
                   .fix = "import the files with a glob, or keep it as data with --skip-lines 0"});
    }
    CheckFollowsNoEmptyRow();
    if (!std::exchange(has_rows_, true) && !options_.HasHeader()) NameByPosition(row);
    if (options_.sets_faults_aside) CheckIsNotCutOff(row);
  }

  void ReadPreamble() {
    const Dialect plain_lines{.has_quotes = false};
    for (std::int64_t left = options_.skipped_lines.value_or(0); left > 0; --left) {
      if (!TakeRow(window_, plain_lines)) break;
    }
    if (window_.rest().size() < (64 << 10)) window_.Grow();
    // Excel's way to name the delimiter.
    RecordOptions options = options_;
    offset_ = window_.offset();
    const std::string_view line = window_.rest().substr(0, window_.rest().find_first_of("\r\n"));
    if (line.size() == 5 && line.starts_with("sep=")) {
      options.delimiter = options.delimiter.value_or(std::string(1, line[4]));
      TakeRow(window_, plain_lines);
    }
    dialect_ = ChooseDialect(window_, format_, options);
    for (const unsigned char byte : dialect_.delimiter + " \t") is_blank_[byte] = true;
    if (!options_.HasHeader() && options_.sets_faults_aside)
      usual_width_ = UsualWidth(SampleRows(), options_.field_names.size());
    if (!options_.HasHeader()) return;
    if (const auto header = NextRow()) {
      if (!IsValidUtf8(*header)) throw WrongEncoding();
      const CellTexts names = CellsOfRow(*header, dialect_);
      NameByHeader(names);
      if (keys_.size() > 1 && !options_.skipped_lines) header_row_ = *header;
      CheckIsHeader(names);
    }
    empty_rows_ = 0;
    first_empty_offset_.reset();
  }

  // The cells of the next rows, without the malformed ones, which are reported in their turn.
  std::vector<CellTexts> SampleRows() {
    constexpr std::size_t kSampleRows = 100;
    const auto footer = static_cast<std::size_t>(options_.footer_rows.value_or(0));
    std::vector<std::string_view> rows = PeekRows(window_, dialect_, kSampleRows + footer);
    while (rows.size() <= footer && window_.Grow(kQuotesFix))
      rows = PeekRows(window_, dialect_, kSampleRows + footer);
    rows.resize(rows.size() - std::min(footer, rows.size()));
    std::vector<CellTexts> sample;
    for (const std::string_view row : rows) {
      if (row == header_row_ || IsEmptyRow(row)) continue;
      try {
        sample.push_back(CellsOfRow(row, dialect_, true));
      } catch (const Error&) {
        if (!options_.sets_faults_aside) break;
      }
    }
    return sample;
  }

  void CheckIsHeader(const CellTexts& names) {
    const bool is_stated = options_.has_header.has_value() || options_.skipped_lines;
    std::vector<CellTexts> below = SampleRows();
    const std::size_t width = options_.sets_faults_aside ? UsualWidth(below, names.size()) : 0;
    const auto typical =
        width == 0 ? below.begin() : std::ranges::find(below, width, &CellTexts::size);
    if (typical != below.end() && !is_stated) CheckIsNoTitle(*typical);
    // The next row is refused for its width, which says more.
    if (!options_.sets_faults_aside && !below.empty() && below[0].size() != names.size()) return;
    std::erase_if(below, [&](const CellTexts& row) { return row.size() != names.size(); });
    const std::optional<std::string> doubt = DoubtAboutHeader(names, below, options_.known_names);
    if (!doubt) return;
    if (!is_stated) {
      const std::int64_t header_offset = offset_;
      // A malformed first row is the better reason.
      if (const auto row = NextRow(); row && below.empty()) CellsOfRow(*row, dialect_);
      offset_ = header_offset;
      throw Error(
          {.cause = *doubt,
           .fix = fmt::format("add --has-header or --no-header, {}pass over a title with "
                              "--skip-lines, or take each line whole with --source-format lines",
                              names.size() == 1 ? "name a --delimiter, " : "")});
    }
    // Where one file was split into parts, only the first has the header.
    const std::vector<std::string>& earlier = options_.earlier_header;
    if (earlier.empty() || std::ranges::find_first_of(names, earlier) != names.end()) return;
    throw Error({.cause = "its first row shares no name with the header of the files before it",
                 .fix = "import it by itself, with --no-header if it has none"});
  }

  bool HasOneColumn() const { return (keys_.empty() ? options_.field_names : keys_).size() == 1; }

  bool IsBlank(char byte) const { return is_blank_[static_cast<unsigned char>(byte)]; }

  [[gnu::always_inline]] bool IsEmptyRow(std::string_view row) const {
    return (row.empty() || IsBlank(row[0])) &&
           std::ranges::all_of(row, [&](char byte) { return IsBlank(byte); }) &&
           (dialect_.delimiter.size() == 1 ||
            Trim(ReplaceAll(row, dialect_.delimiter, "")).empty());
  }

  [[gnu::always_inline]] std::optional<std::string_view> NextRow() {
    offset_ = window_.offset();
    std::optional<std::string_view> row = TakeRow(window_, dialect_);
    while (row && IsEmptyRow(*row) && PassOver(*row)) {
      offset_ = window_.offset();
      row = TakeRow(window_, dialect_);
    }
    return row;
  }

  // False if the empty row is data.
  bool PassOver(std::string_view row) {
    // With one column, an empty line is the only way to write NULL. MySQL writes no empty rows.
    if (HasOneColumn() || dialect_.has_escapes) return false;
    if (row.find(dialect_.delimiter) == std::string_view::npos) return true;
    if (options_.keeps_empty_rows.value_or(false)) return false;
    ++empty_rows_;
    if (!first_empty_offset_) first_empty_offset_ = offset_;
    return true;
  }

  // Below the data, empty rows are a spreadsheet's padding. Among it, they may be rows of NULLs.
  void CheckFollowsNoEmptyRow() {
    if (!first_empty_offset_ || *first_empty_offset_ > offset_ ||
        options_.keeps_empty_rows.has_value()) {
      return;
    }
    offset_ = *first_empty_offset_;
    throw Error({.cause = "the row is empty but for its delimiters, so may be a row of NULLs",
                 .fix = "add --keep-empty-rows or --skip-empty-rows"});
  }

  std::optional<std::string_view> NextAboveFooter() {
    while (std::ssize(held_rows_) <= *options_.footer_rows) {
      const std::optional<std::string_view> row = NextRow();
      if (!row) return std::nullopt;
      held_rows_.emplace_back(*row, offset_);
    }
    std::tie(released_row_, offset_) = std::move(held_rows_.front());
    held_rows_.pop_front();
    return released_row_;
  }

  // Imported, a row of totals would double every sum. A word that other rows start with too is
  // data.
  std::optional<std::string_view> NextUnlessTotal() {
    const std::int64_t last_offset = offset_;
    const std::optional<std::string_view> row = NextRow();
    if (row) {
      const bool is_total = StartsWithTotal(*row, dialect_.delimiter[0]);
      follows_total_ = is_total && has_rows_;
      total_rows_ += is_total ? 1 : 0;
    } else if (follows_total_ && total_rows_ == 1 && keys_.size() > 1 && !dialect_.has_escapes) {
      offset_ = last_offset;
      throw Error({.cause = "the last row looks like a total of the others",
                   .fix = "leave it out with --skip-footer 1, or keep it with --skip-footer 0"});
    }
    return row;
  }

  void NameByHeader(const CellTexts& names) {
    CheckWidth(names.size());
    std::set<std::string> taken(names.begin(), names.end());
    std::set<std::string> seen;
    for (const std::string& name : names) {
      if (name.find('\0') != std::string::npos) throw WrongEncoding();
      const std::string stem = name.empty() ? fmt::format("c{}", keys_.size() + 1) : name;
      std::string key = stem;
      if (name.empty() || !seen.insert(name).second) {
        for (int number = 2; !taken.insert(key).second; ++number) {
          key = fmt::format("{}_{}", stem, number);
        }
      }
      field_names_.push_back(name.empty() ? "" : key);
      keys_.push_back(std::move(key));
    }
  }

  // Empty if the row is malformed, and is to be set aside.
  CellTexts CellsIfWellFormed(std::string_view row) const {
    try {
      return CellsOfRow(row, dialect_);
    } catch (const Error&) {
      if (!options_.sets_faults_aside) throw;
      return {};
    }
  }

  void CheckIsNotCutOff(std::string_view row) const {
    const bool lacks_line_end = offset_ + std::ssize(row) == window_.offset();
    if (lacks_line_end && CellsIfWellFormed(row).size() < keys_.size()) throw CutOffText();
  }

  void NameByPosition(std::string_view row) {
    const CellTexts first_row = CellsIfWellFormed(row);
    const std::size_t count = usual_width_ > 0 ? usual_width_ : first_row.size();
    CheckWidth(count);
    if (count > 1 && !options_.skipped_lines &&
        std::ranges::equal(first_row, options_.field_names, {}, LegalName, LegalName)) {
      throw Error({.cause = "the first row holds the columns' names, so is a header",
                   .fix = "leave it out with --skip-lines 1, or keep it with --skip-lines 0"});
    }
    keys_ = options_.field_names;
    keys_.resize(std::min(count, keys_.size()));
    while (keys_.size() < count) keys_.push_back(fmt::format("c{}", keys_.size() + 1));
    field_names_ = keys_;
  }

  static void CheckWidth(std::size_t count) {
    if (count <= kRecordFieldsMax) return;
    throw Error({.cause = fmt::format("it has over {} fields", WithThousands(kRecordFieldsMax)),
                 .fix = "check the delimiter, or split the file"});
  }

  // One unnamed column is common: it numbers the rows.
  void CheckIsNoTitle(const CellTexts& first_row) const {
    std::size_t unnamed = 0;
    for (std::size_t i = 0; i < first_row.size(); ++i) {
      if (!first_row[i].empty() && (i >= keys_.size() || field_names_[i].empty())) ++unnamed;
    }
    const bool names_only_first = keys_.size() == 2 && !field_names_[0].empty();
    if (unnamed < (names_only_first ? 1U : 2U)) return;
    throw Error({.cause = fmt::format("it leaves {} unnamed, so may be a title",
                                      Counted(static_cast<std::int64_t>(unnamed), "column")),
                 .fix = "give the number of lines above the header with --skip-lines, or add "
                        "--has-header or --no-header"});
  }

  RecordFormat format_;
  const RecordOptions& options_;
  TextWindow window_;
  Dialect dialect_;
  std::vector<std::string> keys_;
  std::string header_row_;               // Empty if a row may equal it.
  std::array<bool, 256> is_blank_ = {};  // The bytes that an empty row is made of.
  std::string released_row_;
  std::deque<std::pair<std::string, std::int64_t>> held_rows_;  // With their offsets.
  std::optional<std::int64_t> first_empty_offset_;
  // Of rows with no header, where the first may be one to set aside. Otherwise 0.
  std::size_t usual_width_ = 0;
  std::int64_t total_rows_ = 0;
  bool follows_total_ = false;
  bool has_started_ = false;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<RecordSplitter> SplitDelimited(const RecordInput& input,
                                               const RecordOptions& options) {
  return std::make_unique<DelimitedSplitter>(input, options);
}

}  // namespace forage
