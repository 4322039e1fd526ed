#include "formats/parquet/parquet_writer.h"

#include <arrow/record_batch.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "formats/parquet/chunk_encoder.h"
#include "formats/parquet/parquet_output.h"
#include "formats/parquet/parquet_schema.h"
#include "formats/parquet/parquet_times.h"

namespace forage {
namespace {

// A reader holds a file's whole footer, at about a kilobyte for each chunk.
constexpr std::size_t kChunksInFileMax = 32'000;
constexpr std::string_view kParquetMagic = "PAR1";
constexpr const char* kParquetCodecProperty = "parquet.compression";
constexpr std::size_t kUnwrittenBytesMax = 256 << 10;

parquet::Compression::type ParquetCodec(const Properties& properties) {
  const std::string name =
      ToLower(FindProperty(properties, kParquetCodecProperty).value_or("snappy"));
  // Arrow has no LZO. A file names its own codec, so another does no harm.
  if (name == "snappy" || name == "lzo" || name == "lz4") return parquet::Compression::SNAPPY;
  if (name == "gzip") return parquet::Compression::GZIP;
  if (name == "zstd") return parquet::Compression::ZSTD;
  if (name == "uncompressed" || name == "none") return parquet::Compression::UNCOMPRESSED;
  throw Error({.cause = "writing with parquet.compression " + Quoted(name) + " is not supported",
               .fix = "use SNAPPY, GZIP, ZSTD or UNCOMPRESSED"});
}

ParquetZone ZoneOfFile(const Properties& properties) {
  ParquetZone zone = {ParquetInstantZone(properties), HiveReleaseIn(properties)};
  if (!zone.name.empty()) {
    zone.standard_offset_seconds =
        TimeZone::Find(zone.name).value_or(TimeZone::Utc()).StandardOffsetSeconds();
  }
  return zone;
}

// Pages do not say where they lie, so threads encode row groups at once, and take turns to append.
class ParquetWriter : public ColumnarWriter {
 public:
  ParquetWriter(AppendingFile file, const Schema& schema, const Properties& properties,
                std::shared_ptr<const parquet::SchemaDescriptor> stored,
                ParquetFileLayout::OnClose on_close)
      : schema_(schema),
        stored_(std::move(stored)),
        on_close_(std::move(on_close)),
        zone_(ZoneOfFile(properties)),
        codec_(ParquetCodec(properties)),
        is_codec_chosen_(FindProperty(properties, kParquetCodecProperty).has_value()),
        file_(std::move(file)) {
    file_.Write(kParquetMagic);
  }

  void Write(const arrow::RecordBatch& batch) override {
    PlainEncoder plain(zone_);
    RowGroup group = {.rows = batch.num_rows()};
    group.pages.Room(last_group_bytes_ / 4 * 5);
    group.chunks.reserve(stored_->num_columns());
    ChunkEncoder encoder(codec_, plain);
    const std::vector<ColumnView> columns = ViewColumns(schema_, batch);
    std::call_once(has_properties_, [&] { ChooseProperties(columns, group.rows, encoder); });
    if (group.rows == 0) return;  // Hive refuses an empty row group.
    std::vector<const ColumnView*> path;
    for (const ColumnView& column : columns) EncodeLeaves(column, path, encoder, group);
    last_group_bytes_ = group.pages.size();

    const std::lock_guard lock(mutex_);
    footer_.AddRowGroup(group.rows, file_.size_bytes(), std::move(group.chunks));
    file_.Write(group.pages.view());
    // A small file takes one append, and an open one holds little.
    if (file_.held_bytes() > kUnwrittenBytesMax) file_.Flush();
    findings_.fraction_digits =
        std::max(findings_.fraction_digits, plain.findings().fraction_digits);
    findings_.has_other_offsets |= plain.findings().has_other_offsets;
  }

  void Close() override {
    const auto footer = footer_.Finish(*stored_, properties_, TimeNotes());
    ParquetOutput output([this](std::string_view bytes) { file_.Write(bytes); });
    parquet::WriteFileMetaData(*footer, &output);
    file_.Flush();
    if (on_close_) on_close_(*footer, file_.size_bytes());
  }

  std::int64_t RetainedBytes() const override {
    const std::lock_guard lock(mutex_);
    return static_cast<std::int64_t>(footer_.held_bytes() + file_.held_bytes());
  }

  bool IsFull() const override {
    const std::lock_guard lock(mutex_);
    return footer_.chunk_count() >= kChunksInFileMax;
  }

  bool AllowsConcurrentWrites() const override { return true; }

 private:
  struct RowGroup {
    std::int64_t rows;
    ByteBuffer pages;
    std::vector<ChunkSummary> chunks;
  };

  // The first row group decides which columns are not worth the default codec.
  void ChooseProperties(const std::vector<ColumnView>& columns, std::int64_t rows,
                        ChunkEncoder& encoder) {
    parquet::WriterProperties::Builder properties;
    // Hive takes INT96 for an instant only if the writer's name starts with parquet-mr.
    properties
        .created_by(zone_.name.empty() ? "forage version " FORAGE_VERSION
                                       : "parquet-mr-forage version " FORAGE_VERSION " (build n/a)")
        ->version(parquet::ParquetVersion::PARQUET_1_0)
        ->compression(codec_);
    int leaf = 0;
    for (const ColumnView& column : columns) {
      const auto& stored = *stored_->Column(std::exchange(leaf, leaf + LeafCount(column)));
      if (is_codec_chosen_ || !column.children().empty() ||
          encoder.IsWorthCompressing({std::array{&column}, stored, rows})) {
        continue;
      }
      properties.compression(stored.path(), parquet::Compression::UNCOMPRESSED);
      has_uncompressed_columns_ = true;
    }
    properties_ = properties.build();
  }

  static int LeafCount(const ColumnView& column) {
    int count = 0;
    for (const ColumnView& child : column.children()) count += LeafCount(child);
    return std::max(count, 1);
  }

  // `path` has the columns that this one lies in.
  void EncodeLeaves(const ColumnView& column, std::vector<const ColumnView*>& path,
                    ChunkEncoder& encoder, RowGroup& group) const {
    path.push_back(&column);
    for (const ColumnView& child : column.children()) EncodeLeaves(child, path, encoder, group);
    if (column.children().empty()) {
      // Text's range is stored in newer fields. The Parquet of Hive 1 and 2 finds a count of NULLs
      // with no range, and fails on any condition on that column.
      const bool would_fail_hive = path.size() == 1 && column.type().IsText() && zone_.release &&
                                   zone_.release < HiveRelease::k3;
      const auto& stored = *stored_->Column(static_cast<int>(group.chunks.size()));
      const bool is_compressed =
          !has_uncompressed_columns_ || properties_->compression(stored.path()) == codec_;
      group.chunks.push_back(
          encoder.Encode({path, stored, group.rows, is_compressed, !would_fail_hive}, group.pages));
    }
    path.pop_back();
  }

  // They tell Hive and Spark the zone and the calendar. Without a version of its own, Spark
  // refuses old dates.
  Properties TimeNotes() const {
    const bool is_hybrid = !zone_.name.empty() && UsesHybridCalendar(zone_.release);
    Properties notes = {{"writer.time.zone", zone_.name.empty() ? "UTC" : zone_.name},
                        {"writer.date.proleptic", is_hybrid ? "false" : "true"},
                        {"org.apache.spark.version", "3.5.0"},
                        {kTimestampDigitsNote, std::to_string(findings_.fraction_digits)}};
    if (zone_.name.empty()) return notes;
    notes.insert({{"writer.zone.conversion.legacy", is_hybrid ? "true" : "false"},
                  {kStandardOffsetNote, std::to_string(zone_.standard_offset_seconds)},
                  {kOtherOffsetsNote, findings_.has_other_offsets ? "1" : "0"}});
    if (!is_hybrid) return notes;
    // Hive 2 knows only the hybrid calendar and java.util's zones, and Spark can follow it.
    notes.insert({{"org.apache.spark.legacyDateTime", ""},
                  {"org.apache.spark.legacyINT96", ""},
                  {"org.apache.spark.timeZone", zone_.name}});
    return notes;
  }

  const Schema& schema_;
  const std::shared_ptr<const parquet::SchemaDescriptor> stored_;
  const ParquetFileLayout::OnClose on_close_;
  const ParquetZone zone_;
  const parquet::Compression::type codec_;
  const bool is_codec_chosen_;
  std::atomic<std::size_t> last_group_bytes_ = 0;

  std::once_flag has_properties_;
  std::shared_ptr<parquet::WriterProperties> properties_;
  bool has_uncompressed_columns_ = false;

  mutable std::mutex mutex_;  // Guards the three below while rows arrive.
  AppendingFile file_;
  ParquetFooter footer_;
  Int96Findings findings_;
};

}  // namespace

std::unique_ptr<ColumnarWriter> NewFixedParquetWriter(AppendingFile file, const Schema& schema,
                                                      const Properties& properties,
                                                      const std::vector<TimestampLayout>& layouts) {
  return std::make_unique<ParquetWriter>(std::move(file), schema, properties,
                                         FileSchemaOf(schema, layouts), nullptr);
}

std::unique_ptr<ColumnarWriter> NewParquetWriterWithLayout(AppendingFile file, const Schema& schema,
                                                           const Properties& properties,
                                                           ParquetFileLayout layout) {
  return std::make_unique<ParquetWriter>(std::move(file), schema, properties,
                                         DescribeSchema(layout.fields), std::move(layout.on_close));
}

}  // namespace forage
