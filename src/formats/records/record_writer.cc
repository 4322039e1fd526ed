#include "formats/records/record_writer.h"

#include <arrow/record_batch.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/avro/avro_blocks.h"
#include "formats/avro/avro_encoder.h"
#include "formats/avro/avro_types.h"
#include "formats/encoders.h"
#include "formats/format_table.h"
#include "formats/json/json_encoder.h"
#include "formats/parquet/parquet_times.h"
#include "formats/records/text_output.h"
#include "formats/write/columnar_writer.h"
#include "formats/write/packed_rows.h"

namespace forage {
namespace {

template <typename WriteRow>
void WriteEachRow(const Batch& batch, const Schema& schema, std::int64_t first_row,
                  const WriteRow& write) {
  const std::vector<ColumnView> columns = ViewColumns(schema, *batch);
  for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
    try {
      write(columns, row);
    } catch (const Error& error) {
      error.ThrowAt("row " + WithThousands(first_row + row));
    }
  }
}

class TextRecordWriter : public RecordWriter {
 public:
  TextRecordWriter(const std::string& path, const Schema& schema, const FileStyle& style)
      : schema_(schema),
        is_array_(style.format == RecordFormat::kJson),
        output_(path, style.is_gzip, style.encoding) {
    if (style.has_byte_order_mark) output_.WriteByteOrderMark();
    if (IsDelimited(style.format)) {
      delimited_.emplace(schema, style.delimited).EncodeHeader(line_);
    } else {
      json_ = NewJsonEncoder(FileFormat::kHCatalogJson, schema, {});
    }
    output_.Write(is_array_ ? "[" : line_.view());
  }

  void Write(const Batch& batch, std::int64_t first_row) override {
    WriteEachRow(batch, schema_, first_row, [&](std::span<const ColumnView> columns, auto row) {
      line_.Truncate(0);
      if (is_array_) line_.Append(std::exchange(has_rows_, true) ? ",\n" : "\n");
      json_ ? json_->Encode(columns, row, line_) : delimited_->Encode(columns, row, line_);
      if (is_array_) line_.Truncate(line_.size() - 1);
      try {
        output_.Write(line_.view());
      } catch (const Error& error) {
        throw AtUnwritableColumn(error, columns, row);
      }
    });
  }

  std::vector<std::string> Close() override {
    if (is_array_) output_.Write("\n]\n");
    output_.Close();
    return delimited_ ? delimited_->Notes() : std::vector<std::string>();
  }

 private:
  Error AtUnwritableColumn(const Error& error, std::span<const ColumnView> columns,
                           std::int64_t row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      ByteBuffer text;
      AppendJsonOfValue(columns[i], row, text);
      if (!output_.CanEncode(text.view())) return error.At("column " + schema_[i].name);
    }
    return error;
  }

  const Schema& schema_;
  bool is_array_;
  bool has_rows_ = false;
  TextOutput output_;
  std::optional<DelimitedEncoder> delimited_;
  std::unique_ptr<RowEncoder> json_;
  ByteBuffer line_;
};

class ColumnarRecordWriter : public RecordWriter {
 public:
  ColumnarRecordWriter(AppendingFile file, const Schema& schema, FileFormat format)
      : schema_(schema),
        packer_(NewRowEncoder(format, schema, {}, {})),
        writer_(SpecOf(format).columnar->new_writer(std::move(file), schema,
                                                    {{kParquetTimesProperty, kWallClockInt64}})) {}

  void Write(const Batch& batch, std::int64_t first_row) override {
    constexpr std::size_t kGroupBytes = 16 << 20;
    WriteEachRow(batch, schema_, first_row, [&](std::span<const ColumnView> columns, auto row) {
      packer_->Encode(columns, row, packed_);
    });
    if (packed_.size() >= kGroupBytes) WriteGroup();
  }

  std::vector<std::string> Close() override {
    if (packed_.size() > 0 || !has_groups_) WriteGroup();
    writer_->Close();
    return {};
  }

 private:
  void WriteGroup() {
    BatchBuilder group(schema_);
    const std::int64_t rows = UnpackRows(packed_.view(), group);
    writer_->Write(*group.Finish(rows));
    packed_.Truncate(0);
    has_groups_ = true;
  }

  const Schema& schema_;
  std::unique_ptr<RowEncoder> packer_;
  std::unique_ptr<ColumnarWriter> writer_;
  ByteBuffer packed_;
  bool has_groups_ = false;
};

// Timestamps stay wall-clock times, as in an exported Parquet file.
class AvroRecordWriter : public RecordWriter {
 public:
  AvroRecordWriter(AppendingFile file, const Schema& schema)
      : schema_(schema),
        json_(avro::SchemaJsonOf(schema, {.timestamp_type = "local-timestamp-micros"})),
        encoder_(avro::NewRecordEncoder(avro::ParseSchema(json_), schema, {.zone = "UTC"})),
        file_(std::move(file), {{avro::kSchemaKey, json_},
                                {avro::kCodecKey, "deflate"},
                                {avro::kProlepticKey, "true"}}) {}

  void Write(const Batch& batch, std::int64_t first_row) override {
    rows_.Truncate(0);
    WriteEachRow(batch, schema_, first_row, [&](std::span<const ColumnView> columns, auto row) {
      encoder_->Encode(columns, row, rows_);
    });
    file_.AddRows(rows_.view());
  }

  std::vector<std::string> Close() override {
    file_.Flush();
    return {};
  }

 private:
  const Schema& schema_;
  std::string json_;
  std::unique_ptr<RowEncoder> encoder_;
  avro::FileWriter file_;
  ByteBuffer rows_;
};

}  // namespace

std::unique_ptr<RecordWriter> NewRecordWriter(FileSystem& files, const Path& path,
                                              const Schema& schema, const FileStyle& style) {
  if (!IsColumnar(style.format))
    return std::make_unique<TextRecordWriter>(files.MachinePath(path), schema, style);
  if (style.format == RecordFormat::kAvro)
    return std::make_unique<AvroRecordWriter>(AppendingFile(files, path), schema);
  return std::make_unique<ColumnarRecordWriter>(AppendingFile(files, path), schema,
                                                FileFormatOf(style.format));
}

}  // namespace forage
