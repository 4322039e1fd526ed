#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "formats/text/delimited_values.h"
#include "formats/text/text_encoder.h"
#include "formats/text/text_format.h"

namespace forage {
namespace {

std::string MultiDelimiterIn(const Properties& properties) {
  std::string delimiter = FindProperty(properties, "field.delim").value_or("");
  if (!delimiter.empty()) return delimiter;
  throw Error({.cause = "MultiDelimitSerDe needs the property field.delim",
               .fix = "add WITH SERDEPROPERTIES ('field.delim' = '...')"});
}

void CheckHasMultiDelimiter(const Properties& properties) { MultiDelimiterIn(properties); }

// As in Hive, an escape does not keep the delimiter from ending a field.
class MultiDelimitDecoder : public LineDecoder {
 public:
  MultiDelimitDecoder(const FileRead& read, ColumnPositions positions)
      : delimiter_(MultiDelimiterIn(read.layout->properties)),
        values_(read),
        positions_(std::move(positions)),
        column_count_(read.layout->columns.size()) {
    for (const std::size_t position : positions_) {
      values_.CheckNesting(read.layout->columns[position]);
      fields_needed_ = std::max(fields_needed_, position + 1);
    }
  }

  bool DecodeRecord(std::string_view record, std::span<ColumnBuilder> columns) override {
    fields_.clear();
    while (fields_.size() < fields_needed_) {
      const bool takes_rest =
          values_.layout().last_column_takes_rest && fields_.size() + 1 == column_count_;
      const std::size_t size = takes_rest ? std::string_view::npos : record.find(delimiter_);
      fields_.push_back(record.substr(0, size));
      if (size == std::string_view::npos) break;
      record.remove_prefix(size + delimiter_.size());
    }
    values_.AppendFields(fields_, positions_, columns);
    return true;
  }

 private:
  std::string delimiter_;
  DelimitedValues values_;
  ColumnPositions positions_;
  std::size_t column_count_;
  std::size_t fields_needed_ = 0;
  std::vector<std::string_view> fields_;
};

class MultiDelimitEncoder : public RowEncoder {
 public:
  MultiDelimitEncoder(const Schema& schema, const Properties& properties,
                      const EncoderOptions& options)
      : names_(ColumnNames(schema)),
        delimiter_(MultiDelimiterIn(properties)),
        fields_(NewFieldEncoder(schema, properties, options)) {
    if (options.keeps_line_breaks || delimiter_.find_first_of("\n\r") == std::string::npos) return;
    throw Error({.cause = "field.delim holds a line break, which would split each row",
                 .fix = "use a table with another delimiter"});
  }

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::size_t start = out.size();
      fields_->EncodeAlone(columns, i, row, out);
      const std::size_t size = out.size() - start;
      if (i + 1 < columns.size()) out.Append(delimiter_);
      // The value's end and the delimiter's start may make a delimiter too, as "a|" and "||" do.
      if (out.view().substr(start).find(delimiter_) >= size) continue;
      throw Error({.place = "column " + names_[i],
                   .cause = fmt::format("the table's delimiter would split the value {}",
                                        Quoted(out.view().substr(start, size))),
                   .fix = "use a table with another delimiter, or Parquet or ORC"});
    }
    out.AppendValue('\n');
  }

 private:
  std::vector<std::string> names_;
  std::string delimiter_;
  std::unique_ptr<FieldEncoder> fields_;
};

std::unique_ptr<LineDecoder> NewMultiDelimitDecoder(const FileRead& read,
                                                    ColumnPositions positions) {
  return std::make_unique<MultiDelimitDecoder>(read, std::move(positions));
}

std::unique_ptr<RowEncoder> NewMultiDelimitEncoder(const Schema& schema,
                                                   const Properties& properties,
                                                   const EncoderOptions& options) {
  return std::make_unique<MultiDelimitEncoder>(schema, properties, options);
}

}  // namespace

constexpr FormatSpec kMultiDelimitSpec = {
    .format = FileFormat::kMultiDelimit,
    .name = "multidelimit",
    .serdes = {"org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe",
               "org.apache.hadoop.hive.serde2.MultiDelimitSerDe"},
    .new_decoder = NewMultiDelimitDecoder,
    .new_encoder = NewMultiDelimitEncoder,
    .check_properties = CheckHasMultiDelimiter,
    .is_always_read_by_position = true,
};

}  // namespace forage
