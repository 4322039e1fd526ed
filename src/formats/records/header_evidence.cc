#include "formats/records/header_evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/infer/column_choice.h"
#include "formats/infer/number_text.h"
#include "formats/infer/symbols.h"
#include "formats/infer/time_text.h"
#include "formats/records/column_words.h"

namespace forage {
namespace {

enum class CellClass {
  kBlank,
  kText,
  kNumber,   // Or a boolean.
  kFormed,   // A year, a date or a range. Such a value may also name a column.
  kAddress,  // Of the web, mail or IP. A plain word, such as localhost, may be one too.
};

CellClass ClassOfCell(const std::string& cell) {
  static const std::set<std::string> kNoValue = {
      "",    "-",    "--",  "?",  "\\n",  "na",  "n/a", "#n/a",    "null",
      "nil", "none", "nan", "无", "未知", "inf", "tbd", "unknown", "missing"};
  const std::string lower = ToLower(cell);
  if (kNoValue.contains(lower)) return CellClass::kBlank;
  const std::int64_t year = ParseInteger(cell).value_or(0);
  if (year >= 1800 && year <= 2200) return CellClass::kFormed;
  if (ScanNumber(cell) || lower == "true" || lower == "false") return CellClass::kNumber;
  const bool is_figure =
      std::ranges::any_of(cell, IsDigitSymbol) && std::ranges::none_of(cell, [](char symbol) {
        return IsLetterSymbol(symbol) || (symbol & 0x80) != 0;
      });
  const bool is_address =
      cell.find(' ') == std::string::npos && (cell.find("://") != std::string::npos ||
                                              cell.find('.', cell.find('@')) != std::string::npos);
  if (is_address || (is_figure && std::ranges::count(cell, '.') == 3)) return CellClass::kAddress;
  return is_figure || ScanTime(cell) ? CellClass::kFormed : CellClass::kText;
}

// The classes of a column's cells that are not blank.
std::set<CellClass> ClassesBelow(const std::vector<CellTexts>& below, std::size_t column) {
  std::set<CellClass> classes;
  for (const CellTexts& row : below) classes.insert(ClassOfCell(row[column]));
  classes.erase(CellClass::kBlank);
  return classes;
}

// A code such as C536379 may stand among numbers, so it is no name.
bool IsWordAboveValues(const std::string& cell, const std::set<CellClass>& below) {
  return ClassOfCell(cell) == CellClass::kText && !IsDigitSymbol(cell[0]) &&
         std::ranges::count_if(cell, IsDigitSymbol) * 2 <= std::ssize(cell) && !below.empty() &&
         !below.contains(CellClass::kText) && !below.contains(CellClass::kAddress);
}

// As in a,b,c or col1,col2.
bool IsCountedOff(const CellTexts& row) {
  for (const char* stem : {"c", "col", "column", "field"}) {
    std::size_t number = 0;
    const auto is_next = [&](auto& cell) {
      return ToLower(cell) == stem + std::to_string(++number);
    };
    if (std::ranges::all_of(row, is_next)) return true;
  }
  const auto breaks_run = [](const std::string& left, const std::string& right) {
    return left.size() != 1 || !IsLetterSymbol(left[0]) ||
           right != std::string(1, static_cast<char>(left[0] + 1));
  };
  return row.size() > 1 && std::ranges::adjacent_find(row, breaks_run) == row.end();
}

}  // namespace

std::optional<std::string> DoubtAboutHeader(const CellTexts& first,
                                            const std::vector<CellTexts>& below,
                                            const std::vector<std::string>& known_names) {
  const std::set<std::string> known(known_names.begin(), known_names.end());
  const auto is_known = [&](auto& cell) {
    return !cell.empty() && known.contains(LegalName(cell));
  };
  if (std::ranges::all_of(first, is_known)) return std::nullopt;
  // Above "1#2", the cell "id#n" is two names and a delimiter.
  const bool may_be_unsplit =
      first.size() == 1 && first[0].find_first_of("#:@$&*=!") != std::string::npos;
  bool is_shown = false;
  bool is_certain = false;
  std::optional<std::string> repeated;
  int column_words = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    const std::string& cell = first[i];
    const std::set<CellClass> classes = ClassesBelow(below, i);
    if (ClassOfCell(cell) == CellClass::kNumber || ClassOfCell(cell) == CellClass::kAddress ||
        (ClassOfCell(cell) == CellClass::kFormed &&
         (i == 0 || classes == std::set{CellClass::kFormed}))) {
      return "it should name the columns, but holds the value " + Quoted(cell);
    }
    const auto repeats_it = [&](const CellTexts& row) { return row[i] == cell; };
    if (!repeated && !cell.empty() && std::ranges::any_of(below, repeats_it)) repeated = cell;
    is_certain |= (IsColumnWord(cell) || is_known(cell)) && IsWordAboveValues(cell, classes);
    if (IsColumnWord(cell)) ++column_words;
    is_shown = is_shown || is_known(cell) || (!may_be_unsplit && IsWordAboveValues(cell, classes));
  }
  if (repeated && !is_certain)
    return fmt::format("it should name the columns, but {} comes again below", Quoted(*repeated));
  // One such word is enough at the start, but not in "ann,user", nor in a list of keys and values.
  if (IsColumnWord(first[0]) &&
      std::ranges::none_of(below, [](auto& row) { return IsColumnWord(row[0]); }))
    is_shown = true;
  if (is_shown || column_words >= 2 || (IsCountedOff(first) && !below.empty())) return std::nullopt;
  return fmt::format(below.empty() ? fmt::runtime("it holds no records, unless its row {} is one")
                                   : fmt::runtime("its first row, {}, may be a header or data"),
                     Quoted(Join(first, ",")));
}

}  // namespace forage
