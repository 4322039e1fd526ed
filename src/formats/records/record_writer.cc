#include "formats/records/record_writer.h"

#include <future>
#include <utility>

#include "base/job.h"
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
    row_ends_.clear();
    try {
      packer_->EncodeRows(ViewColumns(schema_, *batch), 0, batch->num_rows(), packed_, row_ends_);
    } catch (const Error& error) {
      error.ThrowAt(RowPlace(first_row + std::ssize(row_ends_)));
    }
    if (packed_.size() >= kGroupBytes) WriteGroup();
  }

  std::vector<std::string> Close() override {
    if (packed_.size() > 0 || !writing_.valid()) WriteGroup();
    writing_.get();
    writer_->Close();
    return {};
  }

 private:
  // One group is encoded on another thread while the next is gathered.
  void WriteGroup() {
    BatchBuilder builder(schema_);
    const std::int64_t rows = UnpackRows(packed_.view(), builder);
    // A NULL is packed in one byte, but may take sixteen in a batch.
    const bool is_large =
        packed_.size() > 2 * kGroupBytes || rows * schema_.size() > kGroupBytes / 4;
    if (is_large) packed_ = {};
    packed_.Truncate(0);
    if (writing_.valid()) writing_.get();
    group_ = builder.Finish(rows);
    writing_ = std::async(std::launch::async,
                          InThisJob([this] { writer_->Write(*std::exchange(group_, nullptr)); }));
    if (is_large) writing_.wait();  // Two such groups would take too much memory.
  }

  static constexpr std::size_t kGroupBytes = 16 << 20;

  const Schema& schema_;
  std::unique_ptr<RowEncoder> packer_;
  std::unique_ptr<ColumnarWriter> writer_;
  ByteBuffer packed_;
  std::vector<std::size_t> row_ends_;
  Batch group_;
  std::future<void> writing_;  // Last, as its end waits for the thread.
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
