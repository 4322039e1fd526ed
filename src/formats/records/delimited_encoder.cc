#include "formats/records/delimited_encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/infer/number_text.h"
#include "formats/infer/symbols.h"
#include "formats/json/json_encoder.h"
#include "formats/records/csv_quoting.h"
#include "types/value_format.h"

namespace forage {
namespace {

bool StartsLikeFormula(std::string_view text) {
  return text.size() > 1 && std::string_view("=+-@").find(text[0]) != std::string_view::npos &&
         !ScanNumber(text);
}

// Phone numbers, handles and lists start with +, @ or - too, but call no function or program and
// do no sums.
bool IsFormula(std::string_view text) {
  const auto acts = [](char symbol, char next) {
    return (IsLetterSymbol(symbol) && next == '(') ||
           (IsDigitSymbol(symbol) && (next == '+' || next == '*' || next == '^'));
  };
  return text[0] == '=' || text.find('|') != std::string_view::npos ||
         std::ranges::adjacent_find(text, acts) != text.end();
}

}  // namespace

DelimitedEncoder::DelimitedEncoder(const Schema& schema, DelimitedStyle style)
    : style_(std::move(style)), names_(ColumnNames(schema)) {
  // With other delimiters in quotes too, no spreadsheet or reader that guesses splits a value.
  // The first byte of a long delimiter counts, as the end of a value could complete it.
  const std::string special =
      (style_.delimiter == "\t" ? "\"\r\n" : "\"\r\n,;|\t") + style_.delimiter.substr(0, 1);
  for (const unsigned char symbol : special) needs_quotes_[symbol] = true;
}

void DelimitedEncoder::EncodeHeader(ByteBuffer& out) {
  if (!style_.has_header) return;
  for (const std::string& name : names_) {
    AppendCell(Defused(name, name), out);
    out.Append(&name == &names_.back() ? "\n" : style_.delimiter);
  }
}

void DelimitedEncoder::Encode(std::span<const ColumnView> columns, std::int64_t row,
                              ByteBuffer& out) {
  const std::size_t size_before = out.size();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const ColumnView& column = columns[i];
    if (column.IsNull(row)) {
      out.Append(style_.null_text);
    } else {
      AppendCell(
          column.type().IsText() ? Defused(column.Bytes(row), names_[i]) : TextOf(column, row),
          out);
    }
    if (i + 1 == columns.size()) break;
    style_.delimiter.size() == 1 ? out.AppendValue(style_.delimiter[0])
                                 : out.Append(style_.delimiter);
  }
  const std::size_t delimiter_bytes = (columns.size() - 1) * style_.delimiter.size();
  if (columns.size() > 1 && out.size() - size_before == delimiter_bytes) ++empty_rows_;
  out.AppendValue('\n');
}

std::string_view DelimitedEncoder::TextOf(const ColumnView& column, std::int64_t row) {
  room_.Truncate(0);
  if (column.type().IsNested()) {
    AppendJsonOfValue(column, row, room_);
  } else if (column.kind() == TypeKind::kBinary) {
    AppendBase64(column.Bytes(row), room_);
  } else {
    room_.Keep(WriteScalar(column, row, room_.Room(kScalarTextMaxBytes)));
  }
  return room_.view();
}

std::string_view DelimitedEncoder::Defused(std::string_view text, const std::string& column) {
  const std::string_view visible = !text.empty() && text[0] <= ' ' ? Trim(text) : text;
  if (style_.formulas == Formulas::kKeep || !StartsLikeFormula(visible)) return text;
  if (style_.formulas == Formulas::kRefuse) {
    if (!IsFormula(visible)) return text;
    throw Error({.place = "column " + column,
                 .cause = fmt::format("a spreadsheet would run {} as a formula", Quoted(text)),
                 .fix = "add --formulas escape to put ' before such text, or --formulas keep for a "
                        "file that only programs read"});
  }
  ++escaped_values_;
  room_.Truncate(0);
  room_.AppendValue('\'');
  room_.Append(text);
  return room_.view();
}

void DelimitedEncoder::AppendCell(std::string_view text, ByteBuffer& out) const {
  const bool is_plain =
      !text.empty() && text != style_.null_text && text != "\\N" && text.front() != ' ' &&
      text.back() != ' ' &&
      std::ranges::none_of(text, [&](unsigned char symbol) { return needs_quotes_[symbol]; });
  if (is_plain) return out.Append(text);
  AppendQuotedCsvField(text, out);
}

std::vector<std::string> DelimitedEncoder::Notes() const {
  std::vector<std::string> notes;
  if (escaped_values_ > 0) {
    notes.push_back(fmt::format("Put ' before {} that a spreadsheet might run.",
                                Counted(escaped_values_, "value")));
  }
  if (empty_rows_ > 0) {
    notes.push_back(
        fmt::format("Wrote {} of nothing but NULL, so import the file with --keep-empty-rows.",
                    Counted(empty_rows_, "row")));
  }
  return notes;
}

}  // namespace forage
