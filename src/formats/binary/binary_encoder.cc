#include <algorithm>
#include <optional>

#include "base/text.h"
#include "formats/binary/binary_format.h"
#include "formats/binary/binary_values.h"
#include "formats/write/hive_time_encoder.h"

namespace forage {
namespace {

void AppendBinaryTimestamp(Timestamp time, ByteBuffer& out) {
  const bool is_long = time.seconds < 0 || time.seconds > INT32_MAX;
  const bool goes_on = is_long || time.nanos != 0;
  AppendBigEndian(static_cast<std::uint32_t>(time.seconds) | (goes_on ? kTimestampGoesOn : 0), out);
  if (!goes_on) return;
  const std::int32_t digits = ReverseNineDigits(time.nanos);
  AppendVLong(is_long ? ~digits : digits, out);
  if (is_long) AppendVLong(time.seconds >> 31, out);
}

// As in Hive, it has no trailing zeros, and as few bytes as hold its sign.
void AppendBinaryDecimal(Int128 number, int scale, ByteBuffer& out) {
  const auto trim = [&](auto digits) {
    for (; scale > 0 && digits % 10 == 0; --scale) digits /= 10;
    number = digits;
  };
  const auto narrow = static_cast<std::int64_t>(number);
  narrow == number ? trim(narrow) : trim(number);
  std::size_t size = 1;
  for (Int128 high = number >> 7; high != 0 && high != -1; high >>= 8) ++size;
  std::array<char, sizeof number> bytes;
  StoreBigEndian(number, bytes.data());
  AppendVLong(scale, out);
  AppendWritableText({bytes.data() + bytes.size() - size, size}, out);
}

class BinaryEncoder : public RowEncoder {
 public:
  enum class Form { kCells, kRecord, kLine };

  BinaryEncoder(const Schema& schema, const Properties& properties, Form form)
      : names_(ColumnNames(schema)), form_(form) {
    const std::string zone = FindProperty(properties, kBinaryTimesProperty).value_or("UTC");
    if (zone != kBinaryWallClock)
      times_.emplace(zone, HiveRelease::k2Dot3, FileFormat::kBinarySequenceFile);
  }

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    std::size_t i = 0;
    try {
      for (; i < columns.size(); ++i) {
        if (form_ == Form::kCells) {
          AppendWithLength(out, [&] { EncodeCell(columns[i], row, out); });
          continue;
        }
        const std::size_t field = out.size();
        EncodeField(columns, i, row, out);
        if (form_ == Form::kLine) CheckFitsLine(out.view().substr(field));
      }
    } catch (const Error& error) {
      error.ThrowAt("column " + names_[i]);
    }
    if (form_ != Form::kCells) out.AppendValue('\n');
  }

 private:
  static void CheckFitsLine(std::string_view bytes) {
    if (bytes.find_first_of("\n\r") == std::string_view::npos) return;
    throw Error({.cause = "LazyBinarySerDe gives a line break's byte, which would split the row",
                 .fix = "store the table as SEQUENCEFILE"});
  }

  void EncodeCell(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
    if (column.IsNull(row)) return;
    const std::size_t start = out.size();
    EncodeBare(column, row, out);
    if (out.size() > start) return;
    if (column.kind() == TypeKind::kString) return out.Append(kEmptyStringCell);
    throw Error({.cause = "LazyBinaryColumnarSerDe would read an empty " +
                          column.type().ToString() + " back as NULL",
                 .fix = "declare the column as string, or use ColumnarSerDe, Parquet or ORC"});
  }

  void EncodeField(std::span<const ColumnView> fields, std::size_t index, std::int64_t row,
                   ByteBuffer& out) {
    if (index % 8 == 0) {
      unsigned present = 0;
      for (std::size_t bit = 0; bit < 8 && index + bit < fields.size(); ++bit) {
        present |= (fields[index + bit].IsNull(row) ? 0U : 1U) << bit;
      }
      out.AppendValue(static_cast<std::uint8_t>(present));
    }
    EncodeInner(fields[index], row, out);
  }

  // Inside a row or another value, it has a length wherever its type gives it no end.
  void EncodeInner(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
    if (column.IsNull(row)) return;
    if (column.type().IsNested()) {
      return AppendWithLength(out, [&] { EncodeBare(column, row, out); });
    }
    if (column.type().IsText() || column.kind() == TypeKind::kBinary) {
      AppendVLong(static_cast<std::int64_t>(column.Bytes(row).size() + Padding(column, row)), out);
    }
    EncodeBare(column, row, out);
  }

  static std::size_t Padding(const ColumnView& column, std::int64_t row) {
    if (column.kind() != TypeKind::kChar) return 0;
    const std::size_t count = CountCharacters(column.Bytes(row));
    return std::max<std::size_t>(column.type().length, count) - count;
  }

  void EncodeBare(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
    switch (column.kind()) {
      case TypeKind::kBoolean:
        return out.AppendValue(column.Boolean(row));
      case TypeKind::kTinyInt:
        return out.AppendValue(column.Value<std::int8_t>(row));
      case TypeKind::kSmallInt:
        return AppendBigEndian(column.Value<std::int16_t>(row), out);
      case TypeKind::kInt:
        return AppendVLong(column.Value<std::int32_t>(row), out);
      case TypeKind::kBigInt:
        return AppendVLong(column.Value<std::int64_t>(row), out);
      case TypeKind::kFloat:
        return AppendBigEndian(column.Value<float>(row), out);
      case TypeKind::kDouble:
        return AppendBigEndian(column.Value<double>(row), out);
      case TypeKind::kDecimal:
        return AppendBinaryDecimal(column.Value<Int128>(row), column.type().scale, out);
      case TypeKind::kDate: {
        const auto days = column.Value<std::int32_t>(row);
        return AppendVLong(times_ ? times_->Date(days) : days, out);
      }
      case TypeKind::kTimestamp: {
        const Timestamp time = column.TimestampAt(row);
        return AppendBinaryTimestamp(times_ ? times_->Instant(time) : time, out);
      }
      case TypeKind::kChar:
        out.Append(column.Bytes(row));
        return out.Append(std::string(Padding(column, row), ' '));
      case TypeKind::kString:
      case TypeKind::kVarchar:
      case TypeKind::kBinary:
        return out.Append(column.Bytes(row));
      case TypeKind::kStruct:
        for (std::size_t i = 0; i < column.children().size(); ++i) {
          EncodeField(column.children(), i, row, out);
        }
        return;
      case TypeKind::kArray:
      case TypeKind::kMap:
        return EncodeItems(column, row, out);
      default:
        throw Error({.cause = "writing " + column.type().ToString() + " is not supported here",
                     .fix = "cast it to string"});
    }
  }

  void EncodeItems(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
    const std::int32_t count = column.End(row) - column.Begin(row);
    AppendVLong(count, out);
    const std::size_t present = out.size();
    const std::size_t present_bytes = (count * column.children().size() + 7) / 8;
    out.Keep(std::fill_n(out.Room(present_bytes), present_bytes, 0));
    std::size_t bit = 0;
    for (std::int32_t item = column.Begin(row); item < column.End(row); ++item) {
      for (const ColumnView& child : column.children()) {
        if (!child.IsNull(item)) out.data()[present + bit / 8] |= static_cast<char>(1 << bit % 8);
        ++bit;
        EncodeInner(child, item, out);
      }
    }
  }

  std::vector<std::string> names_;
  Form form_;
  std::optional<HiveTimeEncoder> times_;  // Nothing if times are stored as they are shown.
};

}  // namespace

std::unique_ptr<RowEncoder> NewBinaryRowEncoder(const Schema& schema, const Properties& properties,
                                                const EncoderOptions& options) {
  using enum BinaryEncoder::Form;
  return std::make_unique<BinaryEncoder>(schema, properties,
                                         options.keeps_line_breaks ? kRecord : kLine);
}

std::unique_ptr<RowEncoder> NewBinaryCellEncoder(const Schema& schema, const Properties& properties,
                                                 const EncoderOptions& /*options*/) {
  return std::make_unique<BinaryEncoder>(schema, properties, BinaryEncoder::Form::kCells);
}

}  // namespace forage
