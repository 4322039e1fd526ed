#include "formats/parquet/plain_values.h"

#include <utility>

#include "formats/parquet/big_endian.h"
#include "formats/write/text_run.h"
#include "types/value_parse.h"

namespace forage {
namespace {

// `convert` gives the stored form of a row's value, of which the first `width` bytes are kept.
void AppendConverted(const LeafShredder& shredded, ByteBuffer& out, const auto& convert,
                     std::size_t width) {
  char* at = out.Room(shredded.value_count() * width + kPlainSlackBytes);
  shredded.ForEachValueRow([&](std::int64_t row) {
    const auto value = convert(row);
    std::memcpy(at, &value, sizeof value);
    at += width;
  });
  out.Keep(at);
}

void AppendConverted(const LeafShredder& shredded, ByteBuffer& out, const auto& convert) {
  AppendConverted(shredded, out, convert, sizeof convert(0));
}

template <typename Stored, typename Held = Stored>
void AppendPlainNumbers(const LeafShredder& shredded, ByteBuffer& out) {
  AppendConverted(shredded, out, [leaf = shredded.leaf()](std::int64_t row) {
    return static_cast<Stored>(leaf.Value<Held>(row));
  });
}

void AppendPlainDecimals(const LeafShredder& shredded, ByteBuffer& out) {
  const parquet::Type::type physical = shredded.stored().physical_type();
  if (physical == parquet::Type::INT32)
    return AppendPlainNumbers<std::int32_t, Int128>(shredded, out);
  if (physical == parquet::Type::INT64)
    return AppendPlainNumbers<std::int64_t, Int128>(shredded, out);
  const std::size_t width = PlainWidth(shredded.stored());
  const auto big_endian = [leaf = shredded.leaf(), shift = 128 - 8 * width](std::int64_t row) {
    return BigEndian128(leaf.Value<unsigned __int128>(row) << shift);
  };
  AppendConverted(shredded, out, big_endian, width);
}

void AppendPlainBytes(const LeafShredder& shredded, ByteBuffer& out) {
  if (shredded.value_count() == 0) return;
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a copy stays in registers.
  const ColumnView leaf = shredded.leaf();
  const TextRun text(leaf, shredded.first_value_row(), shredded.last_value_row() + 1);
  const std::size_t length_bytes = PlainWidth(shredded.stored()) == 0 ? sizeof(std::uint32_t) : 0;
  char* at = out.Room(text.bytes().size() + shredded.value_count() * length_bytes +
                      TextRun::kOvershootBytes);
  shredded.ForEachValueRow([&](std::int64_t row) {
    const std::string_view value = leaf.Bytes(row);
    const auto length = static_cast<std::uint32_t>(value.size());
    std::memcpy(at, &length, sizeof length);
    at = text.Copy(value, at + length_bytes);
  });
  out.Keep(at);
}

}  // namespace

std::size_t PlainWidth(const parquet::ColumnDescriptor& column) {
  if (column.physical_type() == parquet::Type::BYTE_ARRAY) return 0;
  return column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY
             ? column.type_length()
             : parquet::GetTypeByteSize(column.physical_type());
}

void PlainEncoder::Append(const LeafShredder& shredded, ByteBuffer& out) {
  const ColumnView& leaf = shredded.leaf();
  switch (leaf.kind()) {
    case TypeKind::kBoolean:
      return AppendConverted(shredded, out, [&](std::int64_t row) { return leaf.Boolean(row); });
    case TypeKind::kTinyInt:
      return AppendPlainNumbers<std::int32_t, std::int8_t>(shredded, out);
    case TypeKind::kSmallInt:
      return AppendPlainNumbers<std::int32_t, std::int16_t>(shredded, out);
    case TypeKind::kDate:
      if (const HiveTimeEncoder* instants = Instants()) {
        return AppendConverted(shredded, out, [&](std::int64_t row) {
          return instants->Date(leaf.Value<std::int32_t>(row));
        });
      }
      [[fallthrough]];
    case TypeKind::kInt:
    case TypeKind::kFloat:
      return AppendPlainNumbers<std::uint32_t>(shredded, out);
    case TypeKind::kBigInt:
    case TypeKind::kDouble:
      return AppendPlainNumbers<std::uint64_t>(shredded, out);
    case TypeKind::kDecimal:
      return AppendPlainDecimals(shredded, out);
    case TypeKind::kTimestamp:
      return AppendTimestamps(shredded, out);
    default:
      return AppendPlainBytes(shredded, out);
  }
}

void PlainEncoder::AppendTimestamps(const LeafShredder& shredded, ByteBuffer& out) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a copy stays in registers.
  const ColumnView leaf = shredded.leaf();
  if (shredded.stored().physical_type() == parquet::Type::INT96) {
    HiveTimeEncoder* const instants = Instants();
    return AppendConverted(
        shredded, out, [&](std::int64_t row) { return ToInt96(leaf.TimestampAt(row), instants); });
  }
  const auto& type =
      static_cast<const parquet::TimestampLogicalType&>(*shredded.stored().logical_type());
  if (type.time_unit() == parquet::LogicalType::TimeUnit::NANOS)
    return AppendPlainNumbers<std::int64_t, Int128>(shredded, out);
  AppendConverted(shredded, out, [&](std::int64_t row) {
    const auto nanos = leaf.Value<Int128>(row);
    if (const auto narrow = static_cast<std::int64_t>(nanos); narrow == nanos) [[likely]]
      return FloorDivide(narrow, 1000);
    const Timestamp time = Timestamp::FromNanos(nanos);
    return time.seconds * 1'000'000 + time.nanos / 1000;
  });
}

inline parquet::Int96 PlainEncoder::ToInt96(Timestamp time, HiveTimeEncoder* instants) {
  if (instants != nullptr) {
    const Timestamp wall_clock = std::exchange(time, instants->Instant(time));
    findings_.has_other_offsets |=
        wall_clock.seconds - time.seconds != zone_.standard_offset_seconds;
  }
  int& digits = findings_.fraction_digits;
  while (time.nanos != 0 && time.nanos % static_cast<int>(PowerOfTen(9 - digits)) != 0) ++digits;
  const std::uint64_t nanos_of_day = time.SecondOfDay() * kNanosPerSecond + time.nanos;
  return {{static_cast<std::uint32_t>(nanos_of_day), static_cast<std::uint32_t>(nanos_of_day >> 32),
           static_cast<std::uint32_t>(time.Days() + parquet::kJulianToUnixEpochDays)}};
}

HiveTimeEncoder* PlainEncoder::Instants() {
  if (zone_.name.empty()) return nullptr;
  if (!instants_) instants_.emplace(zone_.name, zone_.release);
  return &*instants_;
}

}  // namespace forage
