#include "formats/parquet/parquet_writer.h"

#include <arrow/record_batch.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "formats/parquet/chunk_encoder.h"
#include "formats/parquet/parquet_times.h"
#include "types/value_parse.h"

namespace forage {
namespace {

// A reader holds a file's whole footer, at about a kilobyte for each chunk.
constexpr std::int64_t kChunksInFileMax = 32'000;
constexpr std::size_t kUnwrittenBytesMax = 256 << 10;

parquet::schema::NodePtr ParquetNode(const std::string& name, const HiveType& type,
                                     parquet::Repetition::type repetition, TimestampLayout layout) {
  using parquet::LogicalType;
  using parquet::Repetition;
  using parquet::Type;
  using parquet::schema::GroupNode;
  const auto leaf = [&](Type::type physical, std::shared_ptr<const LogicalType> logical = nullptr,
                        int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, std::move(logical), physical,
                                                length);
  };
  const auto child = [&](const std::string& child_name, std::size_t index) {
    const bool is_key = type.kind == TypeKind::kMap && index == 0;
    return ParquetNode(child_name, type.children[index],
                       is_key ? Repetition::REQUIRED : Repetition::OPTIONAL, layout);
  };
  switch (type.kind) {
    case TypeKind::kBoolean:
      return leaf(Type::BOOLEAN);
    case TypeKind::kTinyInt:
      return leaf(Type::INT32, LogicalType::Int(8, true));
    case TypeKind::kSmallInt:
      return leaf(Type::INT32, LogicalType::Int(16, true));
    case TypeKind::kInt:
      return leaf(Type::INT32);
    case TypeKind::kBigInt:
      return leaf(Type::INT64);
    case TypeKind::kFloat:
      return leaf(Type::FLOAT);
    case TypeKind::kDouble:
      return leaf(Type::DOUBLE);
    case TypeKind::kDecimal:
      return leaf(Type::FIXED_LEN_BYTE_ARRAY, LogicalType::Decimal(type.precision, type.scale),
                  ParquetDecimalBytes(type.precision));
    case TypeKind::kBinary:
      return leaf(Type::BYTE_ARRAY);
    case TypeKind::kDate:
      return leaf(Type::INT32, LogicalType::Date());
    case TypeKind::kTimestamp:
      if (layout == TimestampLayout::kInt96) return leaf(Type::INT96);
      return leaf(Type::INT64, LogicalType::Timestamp(/*is_adjusted_to_utc=*/false,
                                                      layout == TimestampLayout::kInt64Nanos
                                                          ? LogicalType::TimeUnit::NANOS
                                                          : LogicalType::TimeUnit::MICROS));
    case TypeKind::kArray:
      return GroupNode::Make(name, repetition,
                             {GroupNode::Make("list", Repetition::REPEATED, {child("element", 0)})},
                             LogicalType::List());
    case TypeKind::kMap:
      return GroupNode::Make(name, repetition,
                             {GroupNode::Make("key_value", Repetition::REPEATED,
                                              {child("key", 0), child("value", 1)})},
                             LogicalType::Map());
    case TypeKind::kStruct: {
      parquet::schema::NodeVector fields;
      for (std::size_t i = 0; i < type.children.size(); ++i) {
        fields.push_back(child(type.field_names[i], i));
      }
      return GroupNode::Make(name, repetition, fields);
    }
    default:
      return leaf(Type::BYTE_ARRAY, LogicalType::String());
  }
}

parquet::Compression::type ParquetCodec(const Properties& properties) {
  const std::string name =
      ToLower(FindProperty(properties, "parquet.compression").value_or("snappy"));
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

// A write's many files mostly have one schema, which costs more to prepare than a small file does.
std::shared_ptr<const ParquetFileSchema> FileSchemaOf(const Schema& schema,
                                                      const std::vector<TimestampLayout>& layouts) {
  struct Prepared {
    Schema schema;
    std::vector<TimestampLayout> layouts;
    std::shared_ptr<const ParquetFileSchema> stored;
  };
  static std::mutex mutex;
  static Prepared last;
  const std::lock_guard lock(mutex);
  if (last.stored && last.schema == schema && last.layouts == layouts) return last.stored;
  parquet::schema::NodeVector fields;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    fields.push_back(
        ParquetNode(schema[i].name, schema[i].type, parquet::Repetition::OPTIONAL, layouts[i]));
  }
  last = {schema, layouts, std::make_shared<ParquetFileSchema>(fields)};
  return last.stored;
}

// Pages do not say where they lie, so threads encode row groups at once, and take turns to append.
class ParquetWriter : public ColumnarWriter {
 public:
  ParquetWriter(AppendingFile file, const Schema& schema, const Properties& properties,
                std::shared_ptr<const ParquetFileSchema> stored,
                ParquetFileLayout::OnClose on_close)
      : schema_(schema),
        stored_(std::move(stored)),
        on_close_(std::move(on_close)),
        zone_(ZoneOfFile(properties)),
        codec_(ParquetCodec(properties)),
        file_(std::move(file)),
        footer_(*stored_, codec_) {
    file_.Write(kParquetMagic);
  }

  void Write(const arrow::RecordBatch& batch) override {
    if (batch.num_rows() == 0) return;  // Hive refuses an empty row group.
    PlainEncoder plain(zone_);
    RowGroup group = {.rows = batch.num_rows()};
    group.pages.Room(last_group_bytes_ / 4 * 5);
    group.chunks.reserve(stored_->paths.size());
    ChunkEncoder encoder(codec_, plain);
    std::vector<const ColumnView*> path;
    for (const ColumnView& column : ViewColumns(schema_, batch))
      EncodeLeaves(column, path, encoder, group);
    last_group_bytes_ = group.pages.size();

    const std::lock_guard lock(mutex_);
    footer_.AddRowGroup(group.rows, file_.size_bytes(), group.chunks);
    file_.Write(group.pages.view());
    // A small file takes one append, and an open one holds little.
    if (file_.held_bytes() > kUnwrittenBytesMax) file_.Flush();
    findings_.fraction_digits =
        std::max(findings_.fraction_digits, plain.findings().fraction_digits);
    findings_.has_other_offsets |= plain.findings().has_other_offsets;
  }

  void Close() override {
    // Hive takes INT96 for an instant only if the writer's name starts with parquet-mr.
    ByteBuffer footer =
        footer_.Finish(TimeNotes(), zone_.name.empty() ? "forage version " FORAGE_VERSION
                                                       : "parquet-mr-forage version " FORAGE_VERSION
                                                         " (build n/a)");
    auto footer_bytes = static_cast<std::uint32_t>(footer.size());
    footer.AppendValue(footer_bytes);
    footer.Append(kParquetMagic);
    file_.Write(footer.view());
    file_.Flush();
    if (on_close_)
      on_close_(*parquet::FileMetaData::Make(footer.data(), &footer_bytes), file_.size_bytes());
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
      const auto& stored = *stored_->leaves.Column(static_cast<int>(group.chunks.size()));
      group.chunks.push_back(
          encoder.Encode(path, stored, group.rows, !would_fail_hive, group.pages));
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
  const std::shared_ptr<const ParquetFileSchema> stored_;
  const ParquetFileLayout::OnClose on_close_;
  const ParquetZone zone_;
  const parquet::Compression::type codec_;
  std::atomic<std::size_t> last_group_bytes_ = 0;

  mutable std::mutex mutex_;  // Guards the three below while rows arrive.
  AppendingFile file_;
  ParquetFooter footer_;
  Int96Findings findings_;
};

}  // namespace

int ParquetDecimalBytes(int precision) {
  int bytes = 1;
  while (bytes < 16 && PowerOfTen(precision) > Int128{1} << (8 * bytes - 1)) ++bytes;
  return bytes;
}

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
                                         std::make_shared<ParquetFileSchema>(layout.fields),
                                         std::move(layout.on_close));
}

}  // namespace forage
