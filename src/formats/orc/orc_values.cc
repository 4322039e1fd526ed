#include "formats/orc/orc_values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <orc/Exceptions.hh>

#include <map>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "types/value_parse.h"

namespace forage {
namespace {

// ORC rounds the seconds of a time before 1970 towards zero, and liborc has made up for that by the
// unshifted time.
Timestamp WithShiftedEpoch(Timestamp time, std::int64_t shift_seconds) {
  const bool has_millis = time.nanos > 999'999;
  if (has_millis && time.seconds < 0) ++time.seconds;
  time.seconds += shift_seconds;
  if (has_millis && time.seconds < 0) --time.seconds;
  return time;
}

struct OrcCopier {
  const orc::Type& type;
  const orc::ColumnVectorBatch& vector;
  std::int64_t begin;
  std::int64_t end;
  ColumnBuilder& to;
  OrcClock& clock;

  void Copy() const {
    if (begin < 0 || begin > end || std::cmp_greater(end, vector.capacity)) {
      throw orc::ParseError("a collection's length is wrong");
    }
    switch (to.type().kind) {
      case TypeKind::kBoolean:
        return Numbers<orc::LongVectorBatch, bool>();
      case TypeKind::kInt:
        return Numbers<orc::LongVectorBatch, std::int32_t>();
      case TypeKind::kBigInt:
        return Numbers<orc::LongVectorBatch, std::int64_t>();
      case TypeKind::kFloat:
        return Numbers<orc::DoubleVectorBatch, float>();
      case TypeKind::kDouble:
        return Numbers<orc::DoubleVectorBatch, double>();
      case TypeKind::kDecimal:
        return Decimals();
      case TypeKind::kBinary:
        return Strings();
      case TypeKind::kString:
        return BytesInHex();
      case TypeKind::kDate:
        return Dates();
      case TypeKind::kTimestamp:
        return Timestamps();
      default:
        return Nested();
    }
  }

  template <typename Vector, typename AppendRow>
  void Each(AppendRow append) const {
    const char* const present = vector.hasNulls ? vector.notNull.data() : nullptr;
    for (std::int64_t row = begin; row < end; ++row) {
      if (present != nullptr && present[row] == 0) {
        to.AppendNull();
      } else {
        append(static_cast<const Vector&>(vector), row);
      }
    }
  }

  template <typename Vector, typename Stored>
  void Numbers() const {
    Each<Vector>([&](auto& from, auto row) { to.Append(static_cast<Stored>(from.data[row])); });
  }

  void Decimals() const {
    const auto append = [&, limit = PowerOfTen(to.type().precision)](Int128 value) {
      value > -limit&& value < limit ? to.Append(value) : AppendMisfit(clock.misfits, to);
    };
    if (dynamic_cast<const orc::Decimal64VectorBatch*>(&vector) != nullptr) {
      return Each<orc::Decimal64VectorBatch>(
          [&](auto& from, auto row) { append(from.values[row]); });
    }
    Each<orc::Decimal128VectorBatch>([&](auto& from, auto row) {
      append(Int128{from.values[row].getHighBits()} << 64 | from.values[row].getLowBits());
    });
  }

  template <typename AppendBytes>
  void EachString(AppendBytes append) const {
    Each<orc::StringVectorBatch>([&](auto& from, auto row) {
      if (!std::in_range<std::uint32_t>(from.length[row])) {
        throw orc::ParseError("a string's length is wrong");
      }
      append(std::string_view(from.data[row], from.length[row]));
    });
  }

  void Strings() const {
    const bool is_padded = type.getKind() == orc::CHAR;
    EachString([&](std::string_view bytes) {
      to.AppendBytes(is_padded ? bytes.substr(0, bytes.find_last_not_of(' ') + 1) : bytes);
    });
  }

  void BytesInHex() const {
    EachString([&](std::string_view bytes) {
      const std::span numbers(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
      to.AppendBytes(fmt::format("{:02x}", fmt::join(numbers, " ")));
    });
  }

  void Dates() const {
    Each<orc::LongVectorBatch>([&](auto& from, auto row) {
      const auto days = static_cast<std::int32_t>(from.data[row]);
      if (!IsPlausibleTime(days * kSecondsPerDay)) return AppendMisfit(clock.misfits, to);
      to.Append(clock.has_hybrid_calendar ? FromHybridCalendar(days) : days);
    });
  }

  void Timestamps() const {
    const bool is_instant = type.getKind() == orc::TIMESTAMP_INSTANT;
    Each<orc::TimestampVectorBatch>([&](auto& from, auto row) {
      if (!IsPlausibleTime(from.data[row])) return AppendMisfit(clock.misfits, to);
      Timestamp time = Timestamp::FromNanos(from.nanoseconds[row]);
      time.seconds += from.data[row];
      if (clock.epoch_shift_seconds != 0) time = WithShiftedEpoch(time, clock.epoch_shift_seconds);
      if (is_instant || clock.writers)
        time = (is_instant ? clock.instants : *clock.writers).At(time);
      to.Append((clock.has_hybrid_calendar ? FromHybridCalendar(time) : time).ToNanos());
    });
  }

  void Child(std::size_t index, const orc::ColumnVectorBatch& child, std::int64_t first,
             std::int64_t after) const {
    OrcCopier{*type.getSubtype(index), child, first, after, to.children()[index], clock}.Copy();
  }

  void Nested() const {
    if (to.type().kind == TypeKind::kArray) {
      Each<orc::ListVectorBatch>([&](auto& from, auto row) {
        Child(0, *from.elements, from.offsets[row], from.offsets[row + 1]);
        to.EndValue();
      });
    } else if (to.type().kind == TypeKind::kMap) {
      Each<orc::MapVectorBatch>([&](auto& from, auto row) {
        Child(0, *from.keys, from.offsets[row], from.offsets[row + 1]);
        Child(1, *from.elements, from.offsets[row], from.offsets[row + 1]);
        to.EndValue();
      });
    } else {
      Each<orc::StructVectorBatch>([&](auto& from, auto row) {
        for (std::size_t i = 0; i < from.fields.size(); ++i)
          Child(i, *from.fields[i], row, row + 1);
        to.EndValue();
      });
    }
  }
};

}  // namespace

std::vector<std::string> OrcFieldNames(const orc::Type& type) {
  std::vector<std::string> names;
  names.reserve(type.getSubtypeCount());
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) names.push_back(type.getFieldName(i));
  return names;
}

HiveType StoredOrcType(const orc::Type& type, int depth) {
  static const std::map<orc::TypeKind, TypeKind> kKinds = {
      {orc::BOOLEAN, TypeKind::kBoolean},     {orc::BYTE, TypeKind::kInt},
      {orc::SHORT, TypeKind::kInt},           {orc::INT, TypeKind::kInt},
      {orc::LONG, TypeKind::kBigInt},         {orc::FLOAT, TypeKind::kFloat},
      {orc::DOUBLE, TypeKind::kDouble},       {orc::STRING, TypeKind::kBinary},
      {orc::VARCHAR, TypeKind::kBinary},      {orc::CHAR, TypeKind::kBinary},
      {orc::BINARY, TypeKind::kBinary},       {orc::DATE, TypeKind::kDate},
      {orc::TIMESTAMP, TypeKind::kTimestamp}, {orc::TIMESTAMP_INSTANT, TypeKind::kTimestamp},
      {orc::LIST, TypeKind::kArray},          {orc::MAP, TypeKind::kMap},
      {orc::STRUCT, TypeKind::kStruct},
  };
  if (type.getKind() == orc::DECIMAL && type.getPrecision() <= kDecimalPrecisionMax &&
      type.getScale() <= type.getPrecision()) {
    // Hive 0.11 wrote no precision, and liborc then gives six decimal places.
    return type.getPrecision() == 0 ? HiveType::Decimal(kDecimalPrecisionMax, 6)
                                    : HiveType::Decimal(static_cast<int>(type.getPrecision()),
                                                        static_cast<int>(type.getScale()));
  }
  const auto kind = kKinds.find(type.getKind());
  if (kind == kKinds.end() || depth > kTypeNestingMax) {
    throw Error({.cause = "the ORC type " + Quoted(type.toString()) + " is not supported"});
  }
  HiveType stored = {kind->second};
  if (stored.kind == TypeKind::kStruct) stored.field_names = OrcFieldNames(type);
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    stored.children.push_back(StoredOrcType(*type.getSubtype(i), depth + 1));
  }
  return stored;
}

HiveType DeclaredOrcType(const orc::Type& type, HiveType stored) {
  if (type.getKind() == orc::BYTE) return {TypeKind::kTinyInt};
  if (type.getKind() == orc::SHORT) return {TypeKind::kSmallInt};
  if (stored.kind == TypeKind::kBinary && type.getKind() != orc::BINARY) return {TypeKind::kString};
  for (std::size_t i = 0; i < stored.children.size(); ++i) {
    stored.children[i] = DeclaredOrcType(*type.getSubtype(i), stored.children[i]);
  }
  return stored;
}

HiveType WithBinaryAsText(const orc::Type& type, HiveType stored, const HiveType& wanted,
                          FieldMatch match) {
  if (type.getKind() == orc::BINARY && wanted.IsText()) return {TypeKind::kString};
  for (std::size_t i = 0; stored.kind == wanted.kind && i < wanted.children.size(); ++i) {
    const std::optional<std::size_t> source =
        stored.kind == TypeKind::kStruct
            ? FindStoredColumn(stored.field_names, {i, {wanted.field_names[i]}}, match)
            : i;
    if (!source) continue;
    HiveType& child = stored.children[*source];
    child = WithBinaryAsText(*type.getSubtype(*source), child, wanted.children[i], match);
  }
  return stored;
}

void CopyOrcValues(const orc::Type& type, const orc::ColumnVectorBatch& vector, std::int64_t begin,
                   std::int64_t end, ColumnBuilder& to, OrcClock& clock) {
  OrcCopier{type, vector, begin, end, to, clock}.Copy();
}

}  // namespace forage
