#include <fmt/format.h>

#include <string>

#include "base/error.h"
#include "base/text.h"
#include "formats/csv/csv_format.h"
#include "formats/csv/csv_layout.h"
#include "formats/encoders.h"
#include "types/value_format.h"

namespace forage {
namespace {

// Every value is quoted, and NULL is an empty field.
class CsvEncoder : public RowEncoder {
 public:
  CsvEncoder(const Schema& schema, const Properties& properties, bool refuses_null)
      : layout_(CsvLayout::From(properties)),
        names_(ColumnNames(schema)),
        refuses_null_(refuses_null) {
    for (const Column& column : schema) {
      if (column.type.IsNested() || column.type.kind == TypeKind::kBinary) {
        throw Error({.place = "column " + column.name,
                     .cause = "OpenCSVSerde does not support " + column.type.ToString()});
      }
    }
  }

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (i > 0) out.Append(layout_.separator);
      if (columns[i].IsNull(row)) {
        if (!refuses_null_) continue;
        throw Error({.place = "column " + names_[i],
                     .cause = "OpenCSVSerde would read NULL back as the empty string",
                     .fix = "use a table of delimited text, JSON, Parquet or ORC"});
      }
      if (columns[i].type().IsText()) {
        EncodeField(columns[i].Bytes(row), names_[i], out);
      } else {
        EncodeField(ScalarText(columns[i], row), names_[i], out);
      }
    }
    out.AppendValue('\n');
  }

 private:
  void EncodeField(std::string_view text, const std::string& name, ByteBuffer& out) const {
    out.Append(layout_.quote);
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '\n' || text[at] == '\r') {
        throw Error(
            {.place = "column " + name,
             .cause = fmt::format("the value {} holds a line break, which would split its row",
                                  Quoted(text)),
             .fix = "use a table of JSON, Parquet or ORC"});
      }
      // Hive leaves a backslash bare, and then drops it on reading.
      if (StartsAt(text, at, layout_.escape)) out.Append(layout_.escape);
      if (StartsAt(text, at, layout_.quote)) {
        out.Append(layout_.quote_escape == layout_.quote ? layout_.quote : layout_.escape);
      }
      out.AppendValue(text[at]);
    }
    out.Append(layout_.quote);
  }

  static bool StartsAt(std::string_view text, std::size_t at, std::string_view character) {
    return text[at] == character[0] && text.substr(at).starts_with(character);
  }

  CsvLayout layout_;
  std::vector<std::string> names_;
  bool refuses_null_;
};

}  // namespace

std::unique_ptr<RowEncoder> NewCsvEncoder(const Schema& schema, const Properties& properties,
                                          const EncoderOptions& options) {
  return std::make_unique<CsvEncoder>(schema, properties, options.refuses_null_lookalikes);
}

}  // namespace forage
