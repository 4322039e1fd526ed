#include "formats/binary/binary_values.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "formats/binary/binary_format.h"
#include "formats/format_table.h"
#include "formats/read/map_keys.h"
#include "types/column_view.h"
#include "types/value_parse.h"

namespace forage {
namespace {

Timestamp TakeBinaryTimestamp(WritableInput& in) {
  constexpr std::int64_t kHighSecondsMax = 1 << 30;
  const auto first = in.BigEndian<std::uint32_t>();
  const std::int64_t digits = (first & kTimestampGoesOn) != 0 ? in.VLong() : 0;
  // Negative digits announce the seconds' high bits.
  const std::int64_t high = digits < 0 ? in.VLong() : 0;
  const std::int64_t reversed = digits < 0 ? ~digits : digits;
  if (reversed >= kNanosPerSecond || high > kHighSecondsMax || high < -kHighSecondsMax) {
    ThrowDamagedRecord();
  }
  return {high * kTimestampGoesOn + (first & ~kTimestampGoesOn),
          ReverseNineDigits(static_cast<std::int32_t>(reversed))};
}

// A scale, and the bytes of Java's BigInteger. It is rounded half up to the type's scale.
std::optional<Int128> TakeBinaryDecimal(WritableInput& in, const HiveType& type) {
  const std::int64_t scale = in.VLong();
  const std::string_view bytes = in.Text();
  if (bytes.empty() || bytes.size() > sizeof(Int128) || scale > kDecimalPrecisionMax ||
      scale < -kDecimalPrecisionMax) {
    ThrowDamagedRecord();
  }
  Int128 number = (bytes[0] & 0x80) != 0 ? -1 : 0;
  for (const char byte : bytes) number = number << 8 | static_cast<std::uint8_t>(byte);
  static constexpr auto kPowers = [] {
    std::array<Int128, kDecimalPrecisionMax + 1> powers{};
    for (int i = 0; i <= kDecimalPrecisionMax; ++i) powers[i] = PowerOfTen(i);
    return powers;
  }();
  if (scale > type.scale) {
    const Int128 unit = kPowers[scale - type.scale];
    const Int128 rest = number % unit;
    number = number / unit + (rest >= unit / 2 ? 1 : rest <= -unit / 2 ? -1 : 0);
  }
  const std::int64_t missing = std::max<std::int64_t>(type.scale - scale, 0);
  const Int128 limit = kPowers[std::max<std::int64_t>(type.precision - missing, 0)];
  if (number >= limit || number <= -limit) return std::nullopt;
  return number == 0 ? 0 : number * kPowers[missing];
}

// The bytes of a value inside a struct, an array or a map.
std::string_view TakeBinaryValue(WritableInput& in, const HiveType& type) {
  if (type.IsNested()) return in.Binary();
  if (type.IsText() || type.kind == TypeKind::kBinary) return in.Text();
  const std::string_view start = in.rest();
  switch (type.kind) {
    case TypeKind::kDecimal:
      in.VLong();
      in.Text();
      break;
    case TypeKind::kTimestamp:
      TakeBinaryTimestamp(in);
      break;
    case TypeKind::kInt:
    case TypeKind::kBigInt:
    case TypeKind::kDate:
      in.VLong();
      break;
    default:
      in.Bytes(type.kind == TypeKind::kBoolean ? 1 : FixedWidthOf(type.kind));
  }
  return start.substr(0, start.size() - in.rest().size());
}

// Rows of a text file work too, as long as no byte of theirs is a line break.
class BinaryRowDecoder : public LineDecoder {
 public:
  BinaryRowDecoder(const FileRead& read, ColumnPositions positions)
      : declared_(read.layout->columns),
        positions_(std::move(positions)),
        values_(read),
        shows_rest_(read.layout->properties.contains(kBinaryRestProperty)) {
    if (!positions_.empty()) fields_.resize(std::ranges::max(positions_) + 1);
  }

  bool DecodeRecord(std::string_view record, std::span<ColumnBuilder> columns) override {
    BinaryFields row(record);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (shows_rest_ && i + 1 == declared_.size()) {
        fields_[i] = row.HasMore() ? std::optional<std::string_view>("more") : std::nullopt;
      } else {
        fields_[i] = row.Next(declared_[i].type);
      }
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      values_.Append(fields_[positions_[i]], columns[i]);
    }
    return true;
  }

 private:
  const Schema& declared_;
  ColumnPositions positions_;
  BinaryValues values_;
  bool shows_rest_;
  std::vector<std::optional<std::string_view>> fields_;
};

}  // namespace

std::optional<std::string_view> BinaryFields::Next(const HiveType& type) {
  if (index_++ % 8 == 0) present_ = in_.AtEnd() ? 0 : in_.BigEndian<std::uint8_t>();
  if ((std::exchange(present_, present_ >> 1) & 1) == 0) return std::nullopt;
  return TakeBinaryValue(in_, type);
}

bool BinaryFields::HasMore() const {
  return present_ != 0 || in_.rest().find_first_not_of('\0') != std::string_view::npos;
}

BinaryValues::BinaryValues(const FileRead& read) : repair_(read.met_invalid_text) {
  std::string zone =
      FindProperty(read.layout->properties, kBinaryTimesProperty).value_or(read.layout->timezone);
  if (zone != kBinaryWallClock) clock_.emplace(std::move(zone));
}

void BinaryValues::AppendCells(std::span<const std::string_view> cells, ColumnBuilder& column) {
  const bool is_text = column.type().IsText();
  for (const std::string_view cell : cells) {
    if (cell.empty()) {
      column.AppendNull();
    } else {
      Append(is_text && cell == kEmptyStringCell ? cell.substr(1) : cell, column);
    }
  }
}

void BinaryValues::Append(std::optional<std::string_view> bytes, ColumnBuilder& column) {
  const HiveType& type = column.type();
  if (!bytes || !type.IsNested()) {
    if (!bytes || !AppendScalar(*bytes, column)) column.AppendNull();
    return;
  }
  if (type.kind == TypeKind::kStruct) {
    BinaryFields fields(*bytes);
    for (ColumnBuilder& child : column.children()) Append(fields.Next(child.type()), child);
  } else {
    AppendItems(*bytes, column);
  }
  column.EndValue();
}

// A count, a bit for each item or each key and value, and those that are not NULL. A map's entry
// whose key is NULL, or was seen before, is dropped.
void BinaryValues::AppendItems(std::string_view bytes, ColumnBuilder& column) {
  WritableInput in(bytes);
  const std::int64_t count = in.VLong();
  if (count < 0 || count > INT32_MAX) ThrowDamagedRecord();
  std::vector<ColumnBuilder>& children = column.children();
  const std::string_view present = in.Bytes((count * children.size() + 7) / 8);
  std::size_t bit = 0;
  const auto next = [&](const ColumnBuilder& child) -> std::optional<std::string_view> {
    const bool is_present = (present[bit / 8] >> bit % 8 & 1) != 0;
    ++bit;
    return is_present ? std::optional(TakeBinaryValue(in, child.type())) : std::nullopt;
  };
  if (column.type().kind == TypeKind::kArray) {
    for (std::int64_t i = 0; i < count; ++i) Append(next(children[0]), children[0]);
  } else {
    DistinctKeys distinct(children[0]);
    for (std::int64_t i = 0; i < count; ++i) {
      const auto key = next(children[0]);
      const auto value = next(children[1]);
      if (key && AppendScalar(*key, children[0]) && distinct.KeepLast()) Append(value, children[1]);
    }
  }
  if (!in.AtEnd()) ThrowDamagedRecord();
}

bool BinaryValues::AppendScalar(std::string_view bytes, ColumnBuilder& column) {
  if (column.type().IsText()) return AppendParsed(repair_.AsUtf8(bytes), column);
  if (column.type().kind == TypeKind::kBinary) return AppendParsed(bytes, column);
  WritableInput in(bytes);
  const bool fits = AppendFixed(in, column);
  if (!in.AtEnd()) ThrowDamagedRecord();
  return fits;
}

bool BinaryValues::AppendFixed(WritableInput& in, ColumnBuilder& column) {
  const auto append = [&](auto value) {
    column.Append(value);
    return true;
  };
  switch (column.type().kind) {
    case TypeKind::kBoolean:
      column.AppendBoolean(in.BigEndian<char>() != 0);
      return true;
    case TypeKind::kTinyInt:
      return append(in.BigEndian<std::int8_t>());
    case TypeKind::kSmallInt:
      return append(in.BigEndian<std::int16_t>());
    case TypeKind::kInt: {
      const std::int64_t number = in.VLong();
      return std::in_range<std::int32_t>(number) && append(static_cast<std::int32_t>(number));
    }
    case TypeKind::kBigInt:
      return append(in.VLong());
    case TypeKind::kFloat:
      return append(in.BigEndian<float>());
    case TypeKind::kDouble:
      return append(in.BigEndian<double>());
    case TypeKind::kDecimal: {
      const std::optional<Int128> number = TakeBinaryDecimal(in, column.type());
      return number && append(*number);
    }
    case TypeKind::kDate: {
      const std::int64_t stored = in.VLong();
      const auto days = static_cast<std::int32_t>(stored);
      return days == stored && IsPlausibleTime(stored * kSecondsPerDay) &&
             append(clock_ ? FromHybridCalendar(days) : days);
    }
    case TypeKind::kTimestamp: {
      const Timestamp time = TakeBinaryTimestamp(in);
      return IsPlausibleTime(time.seconds) &&
             append((clock_ ? FromHybridCalendar(clock_->At(time)) : time).ToNanos());
    }
    default:
      return false;
  }
}

std::unique_ptr<LineDecoder> NewBinaryRowDecoder(const FileRead& read, ColumnPositions positions) {
  return std::make_unique<BinaryRowDecoder>(read, std::move(positions));
}

bool BinarySurvivesWidening(const HiveType& from, const HiveType& to) {
  if (from.IsText()) return to.IsText() && (from.kind != TypeKind::kChar || to.kind == from.kind);
  if (from.kind == TypeKind::kInt && to.kind == TypeKind::kBigInt) return true;
  if (from.kind == TypeKind::kDecimal &&
      (to.scale < from.scale || to.precision - to.scale < from.precision - from.scale)) {
    return false;
  }
  // A struct may gain fields at its end.
  const std::size_t shared = std::min(from.children.size(), to.children.size());
  return from.kind == to.kind && std::equal(from.children.begin(), from.children.begin() + shared,
                                            to.children.begin(), BinarySurvivesWidening);
}

std::optional<std::size_t> FindMisreadColumn(const StorageFormat& format, const Schema& before,
                                             const Schema& after) {
  if (!SpecOfSerde(format.serde).is_lazy_binary) return std::nullopt;
  for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (!BinarySurvivesWidening(before[i].type, after[i].type)) return i;
  }
  return std::nullopt;
}

}  // namespace forage
