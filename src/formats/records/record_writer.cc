#include "formats/records/record_writer.h"

#include <utility>

#include "formats/avro/avro_blocks.h"
#include "formats/avro/avro_encoder.h"
#include "formats/avro/avro_types.h"
#include "formats/encoders.h"
#include "formats/format_table.h"
#include "formats/parquet/parquet_times.h"
#include "formats/records/each_row.h"
#include "formats/records/text_record_writer.h"
#include "formats/write/columnar_writer.h"
#include "formats/write/packed_rows.h"

namespace forage {
namespace {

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
  if (!IsColumnar(style.format)) return NewTextRecordWriter(files.MachinePath(path), schema, style);
  if (style.format == RecordFormat::kAvro)
    return std::make_unique<AvroRecordWriter>(AppendingFile(files, path), schema);
  return std::make_unique<ColumnarRecordWriter>(AppendingFile(files, path), schema,
                                                FileFormatOf(style.format));
}

}  // namespace forage
