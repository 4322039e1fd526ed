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
  return text.size() > 1 &&
         (text[0] == '=' || text[0] == '+' || text[0] == '-' || text[0] == '@') &&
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
  may_quote_scalars_ =
      std::string_view(",;|\t\1").find(style_.delimiter[0]) == std::string_view::npos;
  for (const Column& column : schema)
    json_.push_back(column.type.IsNested() ? NewJsonValueEncoder(column.type) : nullptr);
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
    columns[i].IsNull(row) ? out.Append(style_.null_text) : AppendValue(i, columns[i], row, out);
    if (i + 1 == columns.size()) break;
    style_.delimiter.size() == 1 ? out.AppendValue(style_.delimiter[0])
                                 : out.Append(style_.delimiter);
  }
  const std::size_t delimiter_bytes = (columns.size() - 1) * style_.delimiter.size();
  if (columns.size() > 1 && out.size() - size_before == delimiter_bytes) ++tally_.empty_rows;
  out.AppendValue('\n');
}

void DelimitedEncoder::AppendValue(std::size_t index, const ColumnView& column, std::int64_t row,
                                   ByteBuffer& out) {
  if (column.type().IsText()) return AppendCell(Defused(column.Bytes(row), names_[index]), out);
  room_.Truncate(0);
  if (column.type().IsNested()) {
    json_[index]->Encode({&column, 1}, row, room_);
  } else if (column.kind() == TypeKind::kBinary) {
    AppendBase64(column.Bytes(row), room_);
  } else {
    char* const begin = out.Room(kScalarTextMaxBytes);
    const std::string_view text(begin, WriteScalar(column, row, begin));
    if (!may_quote_scalars_ && text != style_.null_text) return out.Keep(begin + text.size());
    room_.Append(text);
  }
  AppendCell(room_.view(), out);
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
  ++tally_.escaped_values;
  room_.Truncate(0);
  room_.AppendValue('\'');
  room_.Append(text);
  return room_.view();
}

void DelimitedEncoder::AppendCell(std::string_view text, ByteBuffer& out) const {
  bool has_special = false;
#pragma GCC unroll 4
  for (const unsigned char symbol : text) has_special |= needs_quotes_[symbol];
  const bool is_plain = !has_special && !text.empty() && text != style_.null_text &&
                        text != "\\N" && text.front() != ' ' && text.back() != ' ';
  if (is_plain) return out.Append(text);
  AppendQuotedCsvField(text, out);
}

std::vector<std::string> DelimitedTally::Notes() const {
  std::vector<std::string> notes;
  if (escaped_values > 0) {
    notes.push_back(fmt::format("Put ' before {} that a spreadsheet might run.",
                                Counted(escaped_values, "value")));
  }
  if (empty_rows > 0) {
    notes.push_back(
        fmt::format("Wrote {} of nothing but NULL, so import the file with --keep-empty-rows.",
                    Counted(empty_rows, "row")));
  }
  return notes;
}

}  // namespace forage
