#include "compat/sqoop/text/sqoop_encoder.h"

#include <fmt/format.h>

#include <cctype>

#include "base/text.h"
#include "types/value_format.h"

namespace forage {
namespace {

bool Holds(std::string_view text, std::string_view part) {
  return !part.empty() && text.find(part) != std::string_view::npos;
}

void AppendHexPairs(std::string_view bytes, ByteBuffer& out) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  char* end = out.Room(bytes.size() * 3);
  for (const char byte : bytes) {
    *end++ = kDigits[(byte >> 4) & 15];
    *end++ = kDigits[byte & 15];
    *end++ = ' ';
  }
  if (!bytes.empty()) out.Keep(end - 1);
}

void AppendDelimiter(const std::string& delimiter, ByteBuffer& out) {
  if (delimiter.size() == 1) [[likely]] {
    return out.AppendValue(delimiter[0]);
  }
  out.Append(delimiter);
}

}  // namespace

void AppendSqoopText(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
  if (column.kind() == TypeKind::kTimestamp) {
    const Timestamp time = column.TimestampAt(row);
    out.Keep(WriteTimestamp(time, out.Room(kScalarTextMaxBytes)));
    if (time.nanos == 0) out.AppendValue(std::array{'.', '0'});
  } else if (column.kind() == TypeKind::kBinary) {
    AppendHexPairs(column.Bytes(row), out);
  } else if (column.type().IsText()) {
    out.Append(column.Bytes(row));
  } else {
    out.Keep(WriteScalar(column, row, out.Room(kScalarTextMaxBytes)));
  }
}

SqoopEncoder::SqoopEncoder(SqoopDialect dialect, std::vector<Field> fields)
    : dialect_(std::move(dialect)), fields_(std::move(fields)) {
  is_special_['\r'] = is_special_['\n'] = 1;
  for (const std::string& text : {dialect_.field, dialect_.line, dialect_.escape, dialect_.quote}) {
    if (text.empty()) continue;
    const auto first = static_cast<std::uint8_t>(text[0]);
    is_special_[first] = 1;
    checks_scalars_ |= std::isalnum(first) != 0 || Holds(" -.:", text);
  }
  if (!dialect_.table_escape.empty())
    is_special_[static_cast<std::uint8_t>(dialect_.table_escape[0])] = 1;
  const std::string& marker = dialect_.null_non_string;
  checks_scalars_ |=
      dialect_.quotes_all || !(marker.empty() || marker == "null" || marker == "\\N");
  for (; column_ < fields_.size(); ++column_) {
    const bool is_string = fields_[column_].is_string;
    scalar_.Truncate(0);
    EncodeSpecial(is_string ? dialect_.null_string : marker, scalar_);
    written_nulls_[is_string ? 1 : 0] = scalar_.view();
  }
}

void SqoopEncoder::Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) {
  const std::size_t count = fields_.size();
  for (std::size_t i = 0; i < count; ++i) {
    column_ = i;
    EncodeValue(columns[i], row, out);
    AppendDelimiter(i + 1 == count ? dialect_.line : dialect_.field, out);
  }
}

inline void SqoopEncoder::EncodeValue(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
  if (column.IsNull(row)) {
    out.Append(written_nulls_[fields_[column_].is_string ? 1 : 0]);
  } else if (column.type().IsText()) {
    EncodeText(column.Bytes(row), out);
  } else if (checks_scalars_ || column.kind() == TypeKind::kBinary) {
    scalar_.Truncate(0);
    AppendSqoopText(column, row, scalar_);
    EncodeText(scalar_.view(), out);
  } else {
    AppendSqoopText(column, row, out);
  }
}

void SqoopEncoder::EncodeText(std::string_view text, ByteBuffer& out) {
  const Field& field = fields_[column_];
  if (text == (field.is_string ? dialect_.null_string : dialect_.null_non_string)) [[unlikely]] {
    if (!text.empty() || field.may_be_null) {
      throw Refusal(
          text, "is the text that stands for NULL",
          fmt::format(R"(choose another marker, as in --null-{}string '\\N'{})",
                      field.is_string ? "" : "non-",
                      text.empty()
                          ? "; or, to make the two one value, select NULLIF(column, '') in --query"
                          : ""));
    }
  }
  const std::size_t start = out.size();
  if (dialect_.quotes_all) AppendDelimiter(dialect_.quote, out);
  // Copies as it checks, since nearly every value is plain.
  char* end = out.Room(text.size());
  std::uint8_t is_special = 0;
  for (const char byte : text) {
    is_special |= is_special_[static_cast<std::uint8_t>(byte)];
    *end++ = byte;
  }
  if (is_special != 0) [[unlikely]] {
    if (Holds(text, dialect_.table_escape)) {
      throw Refusal(text, "holds the escape character of the table that reads this folder",
                    "use --hive-import or 'forage import', which write the table's own escapes");
    }
    out.Truncate(start);
    return EncodeSpecial(text, out);
  }
  out.Keep(end);
  if (dialect_.quotes_all) AppendDelimiter(dialect_.quote, out);
}

void SqoopEncoder::EncodeSpecial(std::string_view text, ByteBuffer& out) const {
  const std::string& escape = dialect_.escape;
  const std::string& quote = dialect_.quote;
  const bool holds_delimiter = Holds(text, dialect_.field) || Holds(text, dialect_.line);
  // A quote that escapes itself is doubled, as in CSV, which only works inside quotes.
  const bool is_enclosed = !quote.empty() && (dialect_.quotes_all || holds_delimiter ||
                                              (escape == quote && Holds(text, quote)));
  CheckReadable(text, holds_delimiter, is_enclosed);
  if (is_enclosed) out.Append(quote);
  for (; !text.empty(); text.remove_prefix(1)) {
    if (is_special_[static_cast<std::uint8_t>(text[0])] != 0 && !escape.empty() &&
        (text.starts_with(escape) ||
         (quote.empty() ? text.starts_with(dialect_.field) || text.starts_with(dialect_.line)
                        : text.starts_with(quote)))) {
      out.Append(escape);
    }
    out.AppendValue(text[0]);
  }
  if (is_enclosed) out.Append(quote);
}

void SqoopEncoder::CheckReadable(std::string_view text, bool holds_delimiter,
                                 bool is_enclosed) const {
  const std::string& quote = dialect_.quote;
  if (dialect_.EndsAtAnyLineBreak() && text.find_first_of("\r\n") != std::string_view::npos) {
    throw Refusal(text, "holds a line break, which would split its row",
                  R"(add --hive-drop-import-delims, --escaped-by '\\' or --as-parquetfile)");
  }
  if (dialect_.escape.empty() && quote.empty() && holds_delimiter) {
    throw Refusal(text, "holds a delimiter, which would split it",
                  R"(add --escaped-by '\\' or --as-parquetfile, or use --fields-terminated-by )"
                  R"('\001' with --hive-drop-import-delims)");
  }
  if (dialect_.escape.empty() && Holds(is_enclosed ? text : text.substr(0, quote.size()), quote)) {
    throw Refusal(text, "holds the enclosing character, which would end it",
                  R"(add --escaped-by '\\')");
  }
  if (!is_enclosed && column_ + 1 == fields_.size() && dialect_.line == "\n" &&
      text.ends_with('\r')) {
    throw Refusal(text, "ends in a carriage return, which would read as the end of its line",
                  "add --enclosed-by or --hive-drop-import-delims");
  }
}

Error SqoopEncoder::Refusal(std::string_view text, std::string_view problem,
                            std::string fix) const {
  return Error({"column " + fields_[column_].name,
                fmt::format("the value {} {}", Quoted(text), problem), std::move(fix)});
}

}  // namespace forage
