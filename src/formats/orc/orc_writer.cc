#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <orc/OrcFile.hh>

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/text.h"
#include "formats/orc/orc_format.h"
#include "formats/orc/orc_input.h"
#include "formats/orc/orc_stripe_writer.h"
#include "formats/write/hive_time_encoder.h"

namespace forage {
namespace {

std::unique_ptr<orc::Type> OrcTypeOf(const HiveType& type) {
  switch (type.kind) {
    case TypeKind::kArray:
      return orc::createListType(OrcTypeOf(type.children[0]));
    case TypeKind::kMap:
      return orc::createMapType(OrcTypeOf(type.children[0]), OrcTypeOf(type.children[1]));
    case TypeKind::kStruct: {
      std::unique_ptr<orc::Type> fields = orc::createStructType();
      for (std::size_t i = 0; i < type.children.size(); ++i) {
        fields->addStructField(type.field_names[i], OrcTypeOf(type.children[i]));
      }
      return fields;
    }
    default:  // ORC spells the others as Hive does.
      return orc::Type::buildTypeFromString(type.ToString());
  }
}

orc::CompressionKind OrcCodec(const Properties& properties) {
  const std::string name = ToLower(FindProperty(properties, "orc.compress").value_or("snappy"));
  // liborc cannot write LZO. A file names its own codec, so another does no harm.
  if (name == "snappy" || name == "lzo") return orc::CompressionKind_SNAPPY;
  if (name == "zlib") return orc::CompressionKind_ZLIB;
  if (name == "zstd") return orc::CompressionKind_ZSTD;
  if (name == "lz4") return orc::CompressionKind_LZ4;
  if (name == "none") return orc::CompressionKind_NONE;
  throw Error({.cause = "writing with orc.compress " + Quoted(name) + " is not supported",
               .fix = "use SNAPPY, ZLIB, ZSTD, LZ4 or NONE"});
}

struct OrcCalendar {
  bool is_hybrid = false;
  bool has_changed_a_day = false;

  Timestamp Stored(Timestamp time) {
    if (!is_hybrid) return time;
    const Timestamp stored = HiveTimeEncoder::OnHybridCalendar(time);
    has_changed_a_day |= time.seconds < kFirstGregorianDay * kSecondsPerDay;
    return stored;
  }
};

// Copies rows [begin, begin + count) of a column into one of liborc's vectors.
struct OrcFiller {
  const ColumnView& column;
  std::int64_t begin;
  std::int64_t count;
  orc::ColumnVectorBatch& vector;
  OrcCalendar& calendar;

  void Fill() const {
    vector.resize(count);
    vector.numElements = count;
    char* present = vector.notNull.data();
    std::fill_n(present, count, 1);
    for (std::int64_t i = 0; column.MayBeNull() && i < count; ++i) {
      present[i] = column.IsNull(begin + i) ? 0 : 1;
    }
    vector.hasNulls = std::string_view(present, count).find('\0') != std::string_view::npos;
    switch (column.kind()) {
      case TypeKind::kBoolean:
        return Each<orc::LongVectorBatch>(
            [&](auto& to, auto i) { to.data[i] = column.Boolean(begin + i); });
      case TypeKind::kTinyInt:
        return Numbers<orc::LongVectorBatch, std::int8_t>();
      case TypeKind::kSmallInt:
        return Numbers<orc::LongVectorBatch, std::int16_t>();
      case TypeKind::kInt:
        return Numbers<orc::LongVectorBatch, std::int32_t>();
      case TypeKind::kDate:
        return Each<orc::LongVectorBatch>([&](auto& to, auto i) {
          const std::int32_t days = present[i] ? column.Value<std::int32_t>(begin + i) : 0;
          to.data[i] = calendar.Stored({days * kSecondsPerDay}).Days();
        });
      case TypeKind::kBigInt:
        return Numbers<orc::LongVectorBatch, std::int64_t>();
      case TypeKind::kFloat:
        return Numbers<orc::DoubleVectorBatch, float>();
      case TypeKind::kDouble:
        return Numbers<orc::DoubleVectorBatch, double>();
      case TypeKind::kDecimal:
        return Decimals();
      case TypeKind::kTimestamp:
        return Each<orc::TimestampVectorBatch>([&](auto& to, auto i) {
          const Timestamp time =
              present[i] ? calendar.Stored(column.TimestampAt(begin + i)) : Timestamp();
          to.data[i] = time.seconds;
          to.nanoseconds[i] = time.nanos;
        });
      case TypeKind::kArray: {
        auto& list = static_cast<orc::ListVectorBatch&>(vector);
        return Items(list.offsets, {list.elements.get()});
      }
      case TypeKind::kMap: {
        auto& map = static_cast<orc::MapVectorBatch&>(vector);
        return Items(map.offsets, {map.keys.get(), map.elements.get()});
      }
      case TypeKind::kStruct:
        return Fields(column.children(), begin, count, vector, calendar);
      default:
        return Each<orc::StringVectorBatch>([&](auto& to, auto i) {
          const std::string_view bytes = column.Bytes(begin + i);
          to.data[i] = const_cast<char*>(bytes.data());
          to.length[i] = std::ssize(bytes);
        });
    }
  }

  static void Fields(const std::vector<ColumnView>& fields, std::int64_t begin, std::int64_t count,
                     orc::ColumnVectorBatch& vector, OrcCalendar& calendar) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      OrcFiller{fields[i], begin, count, *static_cast<orc::StructVectorBatch&>(vector).fields[i],
                calendar}
          .Fill();
    }
  }

  template <typename Vector, typename Copy>
  void Each(Copy copy) const {
    for (std::int64_t i = 0; i < count; ++i) copy(static_cast<Vector&>(vector), i);
  }

  template <typename Vector, typename Stored>
  void Numbers() const {
    Each<Vector>([&](auto& to, auto i) { to.data[i] = +column.Value<Stored>(begin + i); });
  }

  void Decimals() const {
    const auto value = [&](std::int64_t i) { return column.Value<Int128>(begin + i); };
    if (column.type().precision <= 18) {
      Each<orc::Decimal64VectorBatch>(
          [&](auto& to, auto i) { to.values[i] = static_cast<std::int64_t>(value(i)); });
    } else {
      Each<orc::Decimal128VectorBatch>([&](auto& to, auto i) {
        to.values[i] = {static_cast<std::int64_t>(value(i) >> 64),
                        static_cast<std::uint64_t>(value(i))};
      });
    }
  }

  void Items(orc::DataBuffer<std::int64_t>& offsets,
             const std::vector<orc::ColumnVectorBatch*>& children) const {
    const std::int32_t first = column.Begin(begin);
    for (std::int64_t i = 0; i <= count; ++i) offsets[i] = column.Begin(begin + i) - first;
    for (std::size_t i = 0; i < children.size(); ++i) {
      OrcFiller{column.children()[i], first, offsets[count], *children[i], calendar}.Fill();
    }
  }
};

// With no Metastore to ask, any Hive may come to read the file.
bool MustSuitOldHive(const Properties& properties) {
  const std::optional<HiveRelease> release = HiveReleaseIn(properties);
  return !release || release < HiveRelease::k2Dot3;
}

std::unique_ptr<orc::Type> OrcRowTypeOf(const Schema& schema) {
  std::unique_ptr<orc::Type> type = orc::createStructType();
  for (const Column& column : schema) type->addStructField(column.name, OrcTypeOf(column.type));
  return type;
}

class OrcWriter : public ColumnarWriter {
 public:
  OrcWriter(AppendingFile file, const Schema& schema, const Properties& properties)
      : schema_(schema),
        codec_(OrcCodec(properties)),
        has_hybrid_calendar_(OrcHasHybridCalendar(properties)),
        output_(std::move(file), OrcRowTypeOf(schema), MustSuitOldHive(properties)) {}

  void Write(const arrow::RecordBatch& batch) override {
    // liborc's vectors are filled a part at a time, so that they stay in the processor's cache.
    constexpr std::int64_t kVectorRows = 2000;
    const std::vector<ColumnView> columns = ViewColumns(schema_, batch);
    const std::int64_t rows = batch.num_rows();
    OrcCalendar calendar = {has_hybrid_calendar_};
    OrcStripeWriter stripes(output_, OptionsFor(columns, rows),
                            arrow::util::TotalBufferSize(batch));
    const auto vector = output_.type().createRowBatch(std::min(rows, kVectorRows), OrcPool());
    for (std::int64_t begin = 0; begin < rows; begin += kVectorRows) {
      const std::int64_t count = std::min(kVectorRows, rows - begin);
      vector->numElements = count;
      OrcFiller::Fields(columns, begin, count, *vector, calendar);
      stripes.Add(*vector);
    }
    stripes.Finish();
    if (calendar.has_changed_a_day) has_changed_a_day_ = true;
  }

  void Close() override { output_.Close(has_changed_a_day_); }

  std::int64_t RetainedBytes() const override { return output_.RetainedBytes(); }
  // Java's readers refuse statistics of over 64 MB.
  bool IsFull() const override { return RetainedBytes() > 32 << 20; }
  bool AllowsConcurrentWrites() const override { return true; }

 private:
  orc::WriterOptions OptionsFor(const std::vector<ColumnView>& columns, std::int64_t rows) const {
    // liborc has one dictionary switch for all columns, and its dictionaries are slow to give up.
    const bool all_text_repeats = std::ranges::all_of(columns, [&](const ColumnView& column) {
      return !column.type().IsText() || RepeatsOften(column, rows);
    });
    orc::WriterOptions options;
    options.setCompression(codec_)
        .setStripeSize(UINT64_MAX)
        .setDictionaryKeySizeThreshold(all_text_repeats ? 0.8 : 0);
    return options;
  }

  const Schema& schema_;
  orc::CompressionKind codec_;
  bool has_hybrid_calendar_;
  OrcOutput output_;
  std::atomic<bool> has_changed_a_day_ = false;
};

}  // namespace

std::unique_ptr<ColumnarWriter> NewOrcWriter(AppendingFile file, const Schema& schema,
                                             const Properties& properties) {
  return std::make_unique<OrcWriter>(std::move(file), schema, properties);
}

}  // namespace forage
