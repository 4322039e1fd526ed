#include "formats/parquet/parquet_writer.h"

#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_writer.h>
#include <parquet/exception.h>
#include <parquet/file_writer.h>
#include <parquet/schema.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "formats/parquet/leaf_shredder.h"
#include "formats/parquet/parquet_output.h"
#include "formats/write/hive_time_encoder.h"
#include "types/value_parse.h"

namespace forage {
namespace {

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

TimestampLayout LayoutOfTimestamps(const parquet::ColumnDescriptor& column) {
  if (column.physical_type() == parquet::Type::INT96) return TimestampLayout::kInt96;
  const auto& type = static_cast<const parquet::TimestampLogicalType&>(*column.logical_type());
  return type.time_unit() == parquet::LogicalType::TimeUnit::NANOS ? TimestampLayout::kInt64Nanos
                                                                   : TimestampLayout::kInt64Micros;
}

class ParquetWriter : public ColumnarWriter {
 public:
  ParquetWriter(AppendingFile file, const Schema& schema, const Properties& properties,
                ParquetFileLayout layout)
      : schema_(schema),
        layout_(std::move(layout)),
        zone_(ParquetInstantZone(properties)),
        release_(HiveReleaseIn(properties)),
        codec_(ParquetCodec(properties)),
        output_(std::make_shared<ParquetOutput>(std::move(file))) {}

  // libparquet closes an open file in its destructor.
  ~ParquetWriter() override { output_->is_abandoned = true; }

  void Write(const arrow::RecordBatch& batch) override {
    const std::vector<ColumnView> columns = ViewColumns(schema_, batch);
    if (!writer_) Open(columns, batch.num_rows());
    if (batch.num_rows() == 0) return;  // Hive refuses an empty row group.
    parquet::RowGroupWriter* group = writer_->AppendRowGroup();
    if (!zone_.empty()) hive_times_.emplace(zone_, release_);
    for (const ColumnView& column : columns) WriteLeaves({&column}, batch.num_rows(), *group);
    hive_times_.reset();  // Its cache is too large to keep for each open file.
    group->Close();
    output_->file.Flush();
  }

  void Close() override {
    const auto notes = std::make_shared<arrow::KeyValueMetadata>();
    for (const auto& [name, text] : TimeNotes()) notes->Append(name, text);
    writer_->AddKeyValueMetadata(notes);
    writer_->Close();
    output_->file.Flush();
    if (layout_.on_close) layout_.on_close(*writer_->metadata(), output_->file.size_bytes());
  }

  std::int64_t RetainedBytes() const override {
    constexpr std::int64_t kBytesPerColumnChunk = 2048;
    return writer_ ? kBytesPerColumnChunk * writer_->num_columns() * writer_->num_row_groups() : 0;
  }

 private:
  // They tell Hive and Spark the zone and the calendar. Without a version of its own, Spark
  // refuses old dates.
  Properties TimeNotes() const {
    const bool is_hybrid = !zone_.empty() && UsesHybridCalendar(release_);
    Properties notes = {{"writer.time.zone", zone_.empty() ? "UTC" : zone_},
                        {"writer.date.proleptic", is_hybrid ? "false" : "true"},
                        {"org.apache.spark.version", "3.5.0"},
                        {kTimestampDigitsNote, std::to_string(timestamp_digits_)}};
    if (zone_.empty()) return notes;
    notes.insert({{"writer.zone.conversion.legacy", is_hybrid ? "true" : "false"},
                  {kStandardOffsetNote, std::to_string(standard_offset_seconds_)},
                  {kOtherOffsetsNote, has_other_offsets_ ? "1" : "0"}});
    if (!is_hybrid) return notes;
    // Hive 2 knows only the hybrid calendar and java.util's zones, and Spark can follow it.
    notes.insert({{"org.apache.spark.legacyDateTime", ""},
                  {"org.apache.spark.legacyINT96", ""},
                  {"org.apache.spark.timeZone", zone_}});
    return notes;
  }

  void Open(const std::vector<ColumnView>& columns, std::int64_t rows) {
    parquet::WriterProperties::Builder properties;
    // Hive takes INT96 for an instant only if the writer's name starts with parquet-mr.
    properties
        .created_by(zone_.empty() ? "forage version " FORAGE_VERSION
                                  : "parquet-mr-forage version " FORAGE_VERSION " (build n/a)")
        ->compression(codec_);
    ChoosePortableParquet(properties);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string& name = layout_.fields[i]->name();
      if (!schema_[i].type.IsNested() && !RepeatsOften(columns[i], rows))
        properties.disable_dictionary(name);
      // Text's range is stored in newer fields. The Parquet of Hive 1 and 2 finds a count of NULLs
      // with no range, and fails on any condition on that column.
      if (schema_[i].type.IsText() && release_ && release_ < HiveRelease::k3) {
        properties.disable_statistics(name);
      }
    }
    const auto root = parquet::schema::GroupNode::Make("hive_schema", parquet::Repetition::REQUIRED,
                                                       layout_.fields);
    writer_ = parquet::ParquetFileWriter::Open(
        output_, std::static_pointer_cast<parquet::schema::GroupNode>(root), properties.build());
  }

  void WriteLeaves(const std::vector<const ColumnView*>& path, std::int64_t rows,
                   parquet::RowGroupWriter& group) {
    for (const ColumnView& child : path.back()->children()) {
      std::vector<const ColumnView*> longer = path;
      longer.push_back(&child);
      WriteLeaves(longer, rows, group);
    }
    if (!path.back()->children().empty()) return;
    constexpr std::int64_t kRowsInCache = 2048;
    parquet::ColumnWriter& writer = *group.NextColumn();
    LeafShredder shredder(path, *writer.descr());
    for (std::int64_t begin = 0; begin < rows; begin += kRowsInCache) {
      shredder.Shred(begin, std::min(begin + kRowsInCache, rows));
      WriteValues(shredder, writer);
    }
  }

  template <typename Physical, typename Convert>
  static void WriteAs(const LeafShredder& shredded, parquet::ColumnWriter& writer,
                      Convert convert) {
    const std::size_t count = shredded.value_rows.size();
    const auto values = std::make_unique_for_overwrite<typename Physical::c_type[]>(count + 1);
    for (std::size_t i = 0; i < count; ++i) values[i] = convert(shredded.value_rows[i]);
    static_cast<parquet::TypedColumnWriter<Physical>&>(writer).WriteBatch(
        std::ssize(shredded.definitions), shredded.definitions.data(), shredded.repetitions.data(),
        values.get());
  }

  template <typename Physical, typename Stored>
  static void WriteNumbers(const LeafShredder& shredded, parquet::ColumnWriter& writer) {
    WriteAs<Physical>(shredded, writer,
                      [&](int row) { return +shredded.leaf().Value<Stored>(row); });
  }

  void WriteValues(const LeafShredder& shredded, parquet::ColumnWriter& writer) {
    const ColumnView& leaf = shredded.leaf();
    switch (leaf.kind()) {
      case TypeKind::kBoolean:
        return WriteAs<parquet::BooleanType>(shredded, writer,
                                             [&](int row) { return leaf.Boolean(row); });
      case TypeKind::kTinyInt:
        return WriteNumbers<parquet::Int32Type, std::int8_t>(shredded, writer);
      case TypeKind::kSmallInt:
        return WriteNumbers<parquet::Int32Type, std::int16_t>(shredded, writer);
      case TypeKind::kInt:
        return WriteNumbers<parquet::Int32Type, std::int32_t>(shredded, writer);
      case TypeKind::kDate:
        if (!hive_times_) return WriteNumbers<parquet::Int32Type, std::int32_t>(shredded, writer);
        return WriteAs<parquet::Int32Type>(shredded, writer, [&](int row) {
          return hive_times_->Date(leaf.Value<std::int32_t>(row));
        });
      case TypeKind::kBigInt:
        return WriteNumbers<parquet::Int64Type, std::int64_t>(shredded, writer);
      case TypeKind::kFloat:
        return WriteNumbers<parquet::FloatType, float>(shredded, writer);
      case TypeKind::kDouble:
        return WriteNumbers<parquet::DoubleType, double>(shredded, writer);
      case TypeKind::kDecimal:
        return WriteDecimals(shredded, writer);
      case TypeKind::kTimestamp:
        return WriteTimestamps(shredded, writer);
      default:
        if (writer.type() == parquet::Type::FIXED_LEN_BYTE_ARRAY) {
          return WriteAs<parquet::FLBAType>(shredded, writer, [&](int row) {
            return parquet::FixedLenByteArray(parquet::ByteArray(leaf.Bytes(row)).ptr);
          });
        }
        return WriteAs<parquet::ByteArrayType>(
            shredded, writer, [&](int row) { return parquet::ByteArray(leaf.Bytes(row)); });
    }
  }

  static void WriteDecimals(const LeafShredder& shredded, parquet::ColumnWriter& writer) {
    const auto unscaled = [&](int row) { return shredded.leaf().Value<Int128>(row); };
    if (writer.type() == parquet::Type::INT32) {
      return WriteAs<parquet::Int32Type>(
          shredded, writer, [&](int row) { return static_cast<std::int32_t>(unscaled(row)); });
    }
    if (writer.type() == parquet::Type::INT64) {
      return WriteAs<parquet::Int64Type>(
          shredded, writer, [&](int row) { return static_cast<std::int64_t>(unscaled(row)); });
    }
    const int width = writer.descr()->type_length();
    std::vector<std::uint8_t> big_endian(shredded.value_rows.size() * width);
    std::uint8_t* next = big_endian.data();
    WriteAs<parquet::FLBAType>(shredded, writer, [&](int row) {
      const auto bytes = std::bit_cast<std::array<std::uint8_t, 16>>(unscaled(row));
      return parquet::FixedLenByteArray(
          std::exchange(next, std::reverse_copy(bytes.begin(), bytes.begin() + width, next)));
    });
  }

  void WriteTimestamps(const LeafShredder& shredded, parquet::ColumnWriter& writer) {
    const ColumnView& leaf = shredded.leaf();
    const TimestampLayout layout = LayoutOfTimestamps(*writer.descr());
    if (layout == TimestampLayout::kInt64Micros) {
      WriteAs<parquet::Int64Type>(shredded, writer, [&](int row) {
        const Timestamp time = leaf.TimestampAt(row);
        return time.seconds * 1'000'000 + time.nanos / 1000;
      });
    } else if (layout == TimestampLayout::kInt64Nanos) {
      WriteAs<parquet::Int64Type>(shredded, writer, [&](int row) {
        return static_cast<std::int64_t>(leaf.Value<Int128>(row));
      });
    } else {
      WriteAs<parquet::Int96Type>(shredded, writer, [&](int row) {
        const Timestamp time = leaf.TimestampAt(row);
        return ToInt96(hive_times_ ? ToInstant(time) : time);
      });
    }
  }

  Timestamp ToInstant(Timestamp wall_clock) {
    const Timestamp instant = hive_times_->Instant(wall_clock);
    has_other_offsets_ |= wall_clock.seconds - instant.seconds != standard_offset_seconds_;
    return instant;
  }

  parquet::Int96 ToInt96(Timestamp time) {
    while (time.nanos != 0 &&
           time.nanos % static_cast<int>(PowerOfTen(9 - timestamp_digits_)) != 0) {
      ++timestamp_digits_;
    }
    const std::uint64_t nanos_of_day = time.SecondOfDay() * kNanosPerSecond + time.nanos;
    return {{static_cast<std::uint32_t>(nanos_of_day),
             static_cast<std::uint32_t>(nanos_of_day >> 32),
             static_cast<std::uint32_t>(time.Days() + parquet::kJulianToUnixEpochDays)}};
  }

  const Schema& schema_;
  ParquetFileLayout layout_;
  std::string zone_;  // Empty for wall-clock times.
  std::int32_t standard_offset_seconds_ =
      zone_.empty() ? 0 : TimeZone::Find(zone_).value_or(TimeZone::Utc()).StandardOffsetSeconds();
  std::optional<HiveRelease> release_;
  parquet::Compression::type codec_;
  std::shared_ptr<ParquetOutput> output_;
  std::unique_ptr<parquet::ParquetFileWriter> writer_;
  // The longest fraction in the file. Up to 6, a reader that keeps microseconds loses nothing.
  int timestamp_digits_ = 0;
  bool has_other_offsets_ = false;
  std::optional<HiveTimeEncoder> hive_times_;  // For the row group that is being written.
};

}  // namespace

int ParquetDecimalBytes(int precision) {
  int bytes = 1;
  while (bytes < 16 && PowerOfTen(precision) > Int128{1} << (8 * bytes - 1)) ++bytes;
  return bytes;
}

std::unique_ptr<ColumnarWriter> NewFixedParquetWriter(AppendingFile file, const Schema& schema,
                                                      const Properties& properties,
                                                      std::vector<TimestampLayout> layouts) {
  ParquetFileLayout layout;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    layout.fields.push_back(
        ParquetNode(schema[i].name, schema[i].type, parquet::Repetition::OPTIONAL, layouts[i]));
  }
  return NewParquetWriterWithLayout(std::move(file), schema, properties, std::move(layout));
}

std::unique_ptr<ColumnarWriter> NewParquetWriterWithLayout(AppendingFile file, const Schema& schema,
                                                           const Properties& properties,
                                                           ParquetFileLayout layout) {
  return std::make_unique<ParquetWriter>(std::move(file), schema, properties, std::move(layout));
}

}  // namespace forage
