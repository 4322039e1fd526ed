#include "formats/write/packed_rows.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "formats/write/hive_time_encoder.h"
#include "formats/write/text_run.h"
#include "types/arrow_form.h"
#include "types/value_format.h"

namespace forage {
namespace {

// A value starts with one byte. A short text's is its length, and a boolean's its value.
constexpr std::uint8_t kPackedNull = 255;
constexpr std::uint8_t kPackedLong = 254;  // A 32-bit length, or a 128-bit number, follows.

// What a value needs beside its text.
constexpr std::size_t kPackedScalarMaxBytes = 1 + sizeof(Int128);

template <typename Number>
char* PackNumber(std::uint8_t mark, Number value, char* out) {
  *out = static_cast<char>(mark);
  std::memcpy(out + 1, &value, sizeof value);
  return out + 1 + sizeof value;
}

char* PackMark(std::uint8_t mark, char* out) {
  *out = static_cast<char>(mark);
  return out + 1;
}

char* PackLength(std::size_t length, char* out) {
  return length < kPackedLong ? PackMark(length, out)
                              : PackNumber(kPackedLong, static_cast<std::uint32_t>(length), out);
}

bool HasBytes(const ColumnView& column) {
  return column.type().IsText() || column.kind() == TypeKind::kBinary;
}

// A number of this FixedWidthOf(), or with 0 a boolean.
[[gnu::always_inline]] inline char* PackFixed(const ColumnView& column, std::size_t width,
                                              std::int64_t row, char* out) {
  if (width == 16) {
    const auto wide = column.Value<Int128>(row);
    const auto narrow = static_cast<std::int64_t>(wide);
    return narrow == wide ? PackNumber(0, narrow, out) : PackNumber(kPackedLong, wide, out);
  }
  if (width == 8) return PackNumber(0, column.Value<std::uint64_t>(row), out);
  if (width == 4) return PackNumber(0, column.Value<std::uint32_t>(row), out);
  if (width == 2) return PackNumber(0, column.Value<std::uint16_t>(row), out);
  if (width == 1) return PackNumber(0, column.Value<std::uint8_t>(row), out);
  return PackMark(column.Boolean(row) ? 1 : 0, out);
}

void PackNested(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
  const bool is_struct = column.kind() == TypeKind::kStruct;
  const std::int64_t begin = is_struct ? row : column.Begin(row);
  const std::int64_t end = is_struct ? row + 1 : column.End(row);
  out.Keep(PackLength(end - begin, out.Room(kPackedScalarMaxBytes)));
  for (std::int64_t item = begin; item < end; ++item) {
    for (const ColumnView& child : column.children()) PackValue(child, item, out);
  }
}

template <typename Number>
Number TakePacked(const char*& in) {
  return LoadUnaligned<Number>(std::exchange(in, in + sizeof(Number)));
}

void UnpackNested(std::size_t count, const char*& in, ColumnBuilder& column);

[[gnu::always_inline]] inline void UnpackValue(const char*& in, ColumnBuilder& column) {
  const auto mark = TakePacked<std::uint8_t>(in);
  const std::size_t width = FixedWidthOf(column.type().kind);
  if (mark == kPackedNull) {
    column.AppendNull();
  } else if (width == 16) {
    column.Append<Int128>(mark == 0 ? TakePacked<std::int64_t>(in) : TakePacked<Int128>(in));
  } else if (width == 8) {
    column.Append(TakePacked<std::uint64_t>(in));
  } else if (width == 4) {
    column.Append(TakePacked<std::uint32_t>(in));
  } else if (width == 2) {
    column.Append(TakePacked<std::uint16_t>(in));
  } else if (width == 1) {
    column.Append(TakePacked<std::uint8_t>(in));
  } else if (column.type().kind == TypeKind::kBoolean) {
    column.AppendBoolean(mark != 0);
  } else {
    const std::size_t length = mark == kPackedLong ? TakePacked<std::uint32_t>(in) : mark;
    if (column.type().IsNested()) {
      UnpackNested(length, in, column);
    } else {
      column.AppendBytes({std::exchange(in, in + length), length});
    }
  }
}

void UnpackNested(std::size_t count, const char*& in, ColumnBuilder& column) {
  for (std::size_t item = 0; item < count; ++item) {
    for (ColumnBuilder& child : column.children()) UnpackValue(in, child);
  }
  column.EndValue();
}

class RowPacker : public RowEncoder {
 public:
  RowPacker(const Schema& schema, const StoredTimes& times)
      : names_(ColumnNames(schema)),
        check_timestamp_(times.check_timestamp),
        has_hybrid_calendar_(times.has_hybrid_calendar) {
    if (!times.instant_zone.empty()) {
      instants_.emplace(std::string(times.instant_zone), times.release);
      safe_from_nanos_ = instants_->steady_from().ToNanos();
    }
    const bool checks_timestamps = check_timestamp_ != nullptr || instants_ || has_hybrid_calendar_;
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const HiveType& type = schema[i].type;
      for (const TypeKind kind :
           {TypeKind::kVoid, TypeKind::kIntervalYearMonth, TypeKind::kIntervalDayTime}) {
        if (HoldsKind(type, kind)) {
          throw Error({.place = "column " + names_[i],
                       .cause = "Parquet and ORC cannot store the type " + type.ToString(),
                       .fix = "cast the value to another type"});
        }
      }
      if ((checks_timestamps && HoldsKind(type, TypeKind::kTimestamp)) ||
          (has_hybrid_calendar_ && HoldsKind(type, TypeKind::kDate))) {
        checked_columns_.push_back(i);
      }
    }
  }

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    for (const std::size_t i : checked_columns_) CheckColumn(columns[i], row, i);
    for (const ColumnView& column : columns) PackValue(column, row, out);
  }

  // Makes room once for all the values that are not nested.
  void EncodeRows(std::span<const ColumnView> columns, std::int64_t begin, std::int64_t end,
                  ByteBuffer& out, std::vector<std::size_t>& ends) override {
    if (begin == end) return;
    fields_.clear();
    std::size_t room_bytes =
        (end - begin) * columns.size() * kPackedScalarMaxBytes + TextRun::kOvershootBytes;
    for (const ColumnView& column : columns) {
      Field& field = fields_.emplace_back(&column, FixedWidthOf(column.kind()), HasBytes(column));
      if (field.has_bytes) field.text = TextRun(column, begin, end);
      room_bytes += field.text.bytes().size();
    }
    const std::span<const Field> fields = fields_;
    char* at = out.Room(room_bytes);
    for (std::int64_t row = begin; row < end; ++row) {
      for (const std::size_t i : checked_columns_) CheckColumn(columns[i], row, i);
      for (const Field& field : fields) {
        const ColumnView& column = *field.column;
        if (column.IsNull(row)) {
          at = PackMark(kPackedNull, at);
        } else if (field.has_bytes) {
          const std::string_view bytes = column.Bytes(row);
          at = field.text.Copy(bytes, PackLength(bytes.size(), at));
        } else if (field.width > 0 || column.children().empty()) {
          at = PackFixed(column, field.width, row, at);
        } else {
          out.Keep(at);
          PackNested(column, row, out);
          at = out.Room(room_bytes);
        }
      }
      ends.push_back(at - out.data());
    }
    out.Keep(at);
  }

 private:
  struct Field {
    const ColumnView* column;
    std::size_t width;
    bool has_bytes;
    TextRun text;
  };

  void CheckColumn(const ColumnView& column, std::int64_t row, std::size_t index) {
    const bool is_safe = column.kind() == TypeKind::kTimestamp
                             ? column.Value<Int128>(row) >= safe_from_nanos_
                             : column.kind() == TypeKind::kDate &&
                                   column.Value<std::int32_t>(row) >= kFirstGregorianDay;
    if (!is_safe) CheckClosely(column, row, index);
  }

  void CheckClosely(const ColumnView& column, std::int64_t row, std::size_t index) {
    try {
      CheckTimes(column, row);
    } catch (const Error& error) {
      error.ThrowAt("column " + names_[index]);
    }
  }

  void CheckTimes(const ColumnView& column, std::int64_t row) {
    if (column.IsNull(row)) return;
    if (column.kind() == TypeKind::kTimestamp) {
      if (instants_) {
        instants_->Instant(column.TimestampAt(row));
      } else if (has_hybrid_calendar_) {
        HiveTimeEncoder::OnHybridCalendar(column.TimestampAt(row));
      }
      if (check_timestamp_ != nullptr && column.Value<Int128>(row) < 0)
        check_timestamp_(column, row);
    } else if (column.kind() == TypeKind::kDate && has_hybrid_calendar_) {
      HiveTimeEncoder::OnHybridCalendar({column.Value<std::int32_t>(row) * kSecondsPerDay});
    }
    const bool is_struct = column.kind() == TypeKind::kStruct;
    for (const ColumnView& child : column.children()) {
      const std::int64_t end = is_struct ? row + 1 : column.End(row);
      for (std::int64_t item = is_struct ? row : column.Begin(row); item < end; ++item) {
        CheckTimes(child, item);
      }
    }
  }

  std::vector<std::string> names_;
  Int128 safe_from_nanos_ = 0;  // No later timestamp is refused.
  decltype(StoredTimes::check_timestamp) check_timestamp_;
  bool has_hybrid_calendar_;
  std::vector<Field> fields_;
  std::vector<std::size_t> checked_columns_;
  std::optional<HiveTimeEncoder> instants_;
};

}  // namespace

std::unique_ptr<RowEncoder> NewRowPacker(const Schema& schema, const StoredTimes& times) {
  return std::make_unique<RowPacker>(schema, times);
}

void PackValue(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
  char* const room = out.Room(kPackedScalarMaxBytes);
  if (column.IsNull(row)) {
    out.Keep(PackMark(kPackedNull, room));
  } else if (HasBytes(column)) {
    out.Keep(PackLength(column.Bytes(row).size(), room));
    out.Append(column.Bytes(row));
  } else if (column.children().empty()) {
    out.Keep(PackFixed(column, FixedWidthOf(column.kind()), row, room));
  } else {
    PackNested(column, row, out);
  }
}

std::int64_t UnpackRows(std::string_view packed, BatchBuilder& batch) {
  std::int64_t rows = 0;
  for (const char* in = packed.data(); in != packed.data() + packed.size(); ++rows) {
    for (ColumnBuilder& column : batch.columns()) UnpackValue(in, column);
  }
  return rows;
}

}  // namespace forage
