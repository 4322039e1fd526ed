#include "compat/sqoop/folder/export_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"
#include "types/column_builder.h"

namespace forage {
namespace {

using ExportedKind = ExportedColumn::Kind;

// What is no such word is left for MySQL's type to take or refuse.
std::string_view FlagDigits(std::string_view text) {
  if (std::isalpha(static_cast<unsigned char>(text[0])) == 0) return text;
  const std::string word = ToLower(text);
  if (word == "true" || word == "t" || word == "on" || word == "yes") return "1";
  if (word == "false" || word == "f" || word == "off" || word == "no") return "0";
  return text;
}

void AppendFromHexPairs(std::string_view text, ColumnBuilder& column) {
  for (std::size_t at = 0; at < text.size(); at += 3) {
    const std::string_view pair = text.substr(at, 2);
    std::uint8_t byte = 0;
    if (pair.size() != 2 || std::from_chars(pair.begin(), pair.end(), byte, 16).ptr != pair.end() ||
        (at + 2 < text.size() && text[at + 2] != ' ')) {
      throw Error({.cause = fmt::format("the value {} is not bytes in hex", Quoted(text)),
                   .fix = "write them in pairs, as in '00 ff 1a'"});
    }
    column.bytes().AppendValue(byte);
  }
  column.EndValue();
}

class ExportedTextReader : public BatchReader {
 public:
  ExportedTextReader(FileSystem& files, const Path& file, const ExportedText& text,
                     const std::vector<ExportedColumn>& columns)
      : text_(text),
        columns_(columns),
        reader_(files, file, text.dialect, text.lines),
        builder_(ExportedTextSchema(columns)) {}

  Batch Next() override {
    constexpr std::int64_t kRowsMax = 8192;
    constexpr std::size_t kBytesMax = 1 << 20;
    std::int64_t rows = 0;
    for (std::size_t bytes = 0; rows < kRowsMax && bytes < kBytesMax; ++rows) {
      if (!reader_.NextWith(columns_.size(),
                            "give the delimiter with --input-fields-terminated-by, or name the "
                            "file's fields with --columns")) {
        break;
      }
      AppendRecord();
      bytes += reader_.record().size();
    }
    return rows == 0 ? nullptr : builder_.Finish(rows);
  }

 private:
  void AppendRecord() {
    const bool is_utf8 = IsValidUtf8(reader_.record());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const SqoopReader::Field& field = reader_.fields()[i];
      try {
        if (!is_utf8 && !IsValidUtf8(field.text)) {
          throw Error({.cause = fmt::format("the value {} is not UTF-8", Quoted(field.text)),
                       .fix = "convert the file with iconv"});
        }
        AppendField(field, columns_[i].kind, builder_.columns()[i]);
      } catch (const Error& error) {
        error.ThrowAt(fmt::format("{}, column {}", reader_.Place(), columns_[i].name));
      }
    }
  }

  void AppendField(const SqoopReader::Field& field, ExportedKind kind, ColumnBuilder& column) {
    if (IsNull(field, kind)) return column.AppendNull();
    if (kind == ExportedKind::kBytes) return AppendFromHexPairs(field.text, column);
    column.AppendBytes(kind == ExportedKind::kFlag ? FlagDigits(field.text) : field.text);
  }

  bool IsNull(const SqoopReader::Field& field, ExportedKind kind) const {
    const bool is_string = kind == ExportedKind::kString;
    if (field.written == text_.table_null) return true;
    if (is_string && text_.table_null) return false;
    const std::string& marker =
        is_string ? text_.dialect.null_string : text_.dialect.null_non_string;
    if (field.text == marker || field.written == marker) return true;
    if (field.written == "\\N" &&
        !(is_string ? text_.has_chosen_null_string : text_.has_chosen_null_non_string)) {
      throw Error({.cause = R"(\N is how Hive writes NULL, but the marker here is 'null')",
                   .fix = R"(add --input-null-string '\\N' --input-null-non-string '\\N')"});
    }
    return field.text.empty() && !is_string && kind != ExportedKind::kBytes;
  }

  ExportedText text_;
  std::vector<ExportedColumn> columns_;
  SqoopReader reader_;
  BatchBuilder builder_;
};

}  // namespace

Schema ExportedTextSchema(const std::vector<ExportedColumn>& columns) {
  Schema schema;
  for (const auto& [name, kind] : columns) {
    schema.push_back(
        {name, {kind == ExportedKind::kBytes ? TypeKind::kBinary : TypeKind::kString}});
  }
  return schema;
}

std::unique_ptr<BatchReader> OpenExportedText(FileSystem& files, const Path& file,
                                              const ExportedText& text,
                                              const std::vector<ExportedColumn>& columns) {
  return std::make_unique<ExportedTextReader>(files, file, text, columns);
}

}  // namespace forage
