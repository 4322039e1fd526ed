#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <orc/Exceptions.hh>

#include <algorithm>
#include <span>
#include <utility>

#include "formats/orc/orc_values.h"
#include "types/arrow_form.h"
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

// Each flag is 1 or 0.
std::shared_ptr<arrow::Buffer> BitmapOfFlags(const char* flags, std::int64_t count) {
  std::shared_ptr<arrow::Buffer> bitmap = Unwrap(arrow::AllocateBuffer(count / 8 + 1));
  const auto pack = [](std::uint64_t word) { return word * 0x0102'0408'1020'4080 >> 56; };
  std::uint8_t* bits = bitmap->mutable_data();
  for (; count >= 8; count -= 8, flags += 8) *bits++ = pack(LoadUnaligned<std::uint64_t>(flags));
  std::uint64_t last = 0;
  std::copy_n(flags, count, reinterpret_cast<char*>(&last));
  *bits = pack(last);
  return bitmap;
}

// Converts one vector. liborc leaves any bytes in the place of a NULL.
class OrcArrayMaker {
 public:
  OrcArrayMaker(const orc::Type& type, const orc::ColumnVectorBatch& vector, std::int64_t count,
                const HiveType& stored, OrcClock& clock)
      : type_(type),
        vector_(vector),
        count_(count),
        stored_(stored),
        clock_(clock),
        present_(vector.hasNulls ? vector.notNull.data() : nullptr),
        array_(arrow::ArrayData::Make(ArrowTypeOf(stored), count, {nullptr}, 0)) {
    if (count > 0 && std::cmp_greater(count, vector.numElements)) ThrowWrongLength();
    if (present_ != nullptr) array_->buffers[0] = BitmapOfFlags(present_, count);
  }

  std::shared_ptr<arrow::ArrayData> Make() {
    AddValues();
    if (const auto& validity = array_->buffers[0]) {
      array_->null_count = count_ - arrow::internal::CountSetBits(validity->data(), 0, count_);
    }
    return array_;
  }

 private:
  [[noreturn]] static void ThrowWrongLength() {
    throw orc::ParseError("a collection's length is wrong");
  }

  void AddValues() {
    switch (stored_.kind) {
      case TypeKind::kBoolean:
        return Booleans();
      case TypeKind::kTinyInt:
        return Numbers<orc::LongVectorBatch, std::int8_t>();
      case TypeKind::kSmallInt:
        return Numbers<orc::LongVectorBatch, std::int16_t>();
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

  template <typename Vector>
  const Vector& As() const {
    return static_cast<const Vector&>(vector_);
  }

  template <typename Value>
  Value* AddBuffer(std::int64_t count) {
    array_->buffers.push_back(Unwrap(arrow::AllocateBuffer(count * std::int64_t{sizeof(Value)})));
    return array_->buffers.back()->mutable_data_as<Value>();
  }

  // `value_at` is not asked about a NULL.
  template <typename Value>
  Value* AddEach(const auto& value_at) {
    auto* const values = AddBuffer<Value>(count_);
    const char* const present = present_;
    for (std::int64_t row = 0, count = count_; row < count; ++row) {
      values[row] = present == nullptr || present[row] != 0 ? value_at(row) : Value();
    }
    return values;
  }

  // Makes the row NULL, or refuses it.
  int Misfit(std::int64_t row) {
    ColumnBuilder column(stored_);
    AppendMisfit(clock_.misfits, column);
    auto& validity = array_->buffers[0];
    if (!validity) validity = BitmapOfFlags(std::string(count_, 1).data(), count_);
    arrow::bit_util::ClearBit(validity->mutable_data(), row);
    return 0;
  }

  // A mask in place of a branch, which scattered NULLs would make hard to predict.
  std::int64_t OrZero(const std::int64_t* numbers, std::int64_t row) const {
    return present_ == nullptr ? numbers[row] : numbers[row] & -std::int64_t{present_[row]};
  }

  void Booleans() {
    const std::int64_t* const numbers = As<orc::LongVectorBatch>().data.data();
    std::string flags(count_, 0);
    for (std::int64_t row = 0; row < count_; ++row) flags[row] = OrZero(numbers, row) != 0 ? 1 : 0;
    array_->buffers.push_back(BitmapOfFlags(flags.data(), count_));
  }

  template <typename Vector, typename Stored>
  void Numbers() {
    const auto* const numbers = As<Vector>().data.data();
    if constexpr (std::is_integral_v<Stored>) {
      auto* const values = AddBuffer<Stored>(count_);
      for (std::int64_t row = 0, count = count_; row < count; ++row) {
        values[row] = static_cast<Stored>(OrZero(numbers, row));
      }
    } else {
      AddEach<Stored>([=](std::int64_t row) { return static_cast<Stored>(numbers[row]); });
    }
  }

  void Decimals() {
    const Int128 limit = PowerOfTen(stored_.precision);
    if (dynamic_cast<const orc::Decimal64VectorBatch*>(&vector_) == nullptr) {
      const orc::Int128* const wide = As<orc::Decimal128VectorBatch>().values.data();
      AddEach<Int128>([&](std::int64_t row) {
        const Int128 value = Int128{wide[row].getHighBits()} << 64 | wide[row].getLowBits();
        return value > -limit && value < limit ? value : Misfit(row);
      });
      return;
    }
    const std::int64_t* const numbers = As<orc::Decimal64VectorBatch>().values.data();
    const auto short_limit = static_cast<std::int64_t>(limit);
    auto* const values = AddBuffer<Int128>(count_);
    for (std::int64_t row = 0, count = count_; row < count; ++row) {
      const std::int64_t value = OrZero(numbers, row);
      values[row] = value > -short_limit && value < short_limit ? value : Misfit(row);
    }
  }

  void Strings() {
    const char* const* const starts = As<orc::StringVectorBatch>().data.data();
    const std::int64_t* const lengths = As<orc::StringVectorBatch>().length.data();
    const bool is_padded = type_.getKind() == orc::CHAR;
    auto* const offsets = AddBuffer<std::int32_t>(count_ + 1);
    std::uint64_t size = offsets[0] = 0;
    for (std::int64_t row = 0; row < count_; ++row) {
      std::uint64_t length = OrZero(lengths, row);
      if (length > INT32_MAX) throw orc::ParseError("a string's length is wrong");
      while (is_padded && length > 0 && starts[row][length - 1] == ' ') --length;
      size += length;
      offsets[row + 1] = static_cast<std::int32_t>(size);
    }
    if (size > INT32_MAX) throw orc::ParseError("a batch needs over 2 GB");
    char* const bytes = AddBuffer<char>(static_cast<std::int64_t>(size));
    for (std::int64_t row = 0, count = count_; row < count; ++row) {
      CopyBytes(bytes + offsets[row], starts[row], offsets[row + 1] - offsets[row]);
    }
  }

  void BytesInHex() {
    const auto& from = As<orc::StringVectorBatch>();
    ColumnBuilder text(stored_);
    for (std::int64_t row = 0; row < count_; ++row) {
      const std::int64_t length = OrZero(from.length.data(), row);
      if (!std::in_range<std::uint32_t>(length))
        throw orc::ParseError("a string's length is wrong");
      const std::span numbers(reinterpret_cast<const std::uint8_t*>(from.data[row]), length);
      text.AppendBytes(fmt::format("{:02x}", fmt::join(numbers, " ")));
    }
    const arrow::BufferVector buffers = text.Finish()->buffers;
    array_->buffers.insert(array_->buffers.end(), buffers.begin() + 1, buffers.end());
  }

  void Dates() {
    const std::int64_t* const numbers = As<orc::LongVectorBatch>().data.data();
    AddEach<std::int32_t>([&](std::int64_t row) {
      const auto days = static_cast<std::int32_t>(numbers[row]);
      if (!IsPlausibleTime(days * kSecondsPerDay)) return Misfit(row);
      return clock_.has_hybrid_calendar ? FromHybridCalendar(days) : days;
    });
  }

  void Timestamps() {
    const std::int64_t* const seconds = As<orc::TimestampVectorBatch>().data.data();
    const std::int64_t* const nanos = As<orc::TimestampVectorBatch>().nanoseconds.data();
    const bool is_instant = type_.getKind() == orc::TIMESTAMP_INSTANT;
    const bool is_plain = !is_instant && !clock_.writers && !clock_.has_hybrid_calendar;
    AddEach<Int128>([&](std::int64_t row) -> Int128 {
      if (!IsPlausibleTime(seconds[row])) return Misfit(row);
      if (is_plain) return Int128{seconds[row]} * kNanosPerSecond + nanos[row];
      Timestamp time = Timestamp::FromNanos(nanos[row]);
      time.seconds += seconds[row];
      if (clock_.epoch_shift_seconds != 0)
        time = WithShiftedEpoch(time, clock_.epoch_shift_seconds);
      if (is_instant || clock_.writers) {
        time = (is_instant ? clock_.instants : *clock_.writers).At(time);
      }
      return (clock_.has_hybrid_calendar ? FromHybridCalendar(time) : time).ToNanos();
    });
  }

  void AddChild(const orc::ColumnVectorBatch& child, std::int64_t count) {
    const std::size_t index = array_->child_data.size();
    array_->child_data.push_back(
        ConvertOrcValues(*type_.getSubtype(index), child, count, stored_.children[index], clock_));
  }

  // Returns the number of items.
  std::int64_t AddOffsets(const std::int64_t* stored) {
    auto* const offsets = AddBuffer<std::int32_t>(count_ + 1);
    offsets[0] = 0;
    for (std::int64_t row = 1; row <= count_; ++row) {
      if (stored[row] < offsets[row - 1] || stored[row] > INT32_MAX) ThrowWrongLength();
      offsets[row] = static_cast<std::int32_t>(stored[row]);
    }
    return offsets[count_];
  }

  void Nested() {
    if (stored_.kind == TypeKind::kStruct) {
      for (const auto* field : As<orc::StructVectorBatch>().fields) AddChild(*field, count_);
    } else if (stored_.kind == TypeKind::kArray) {
      const auto& list = As<orc::ListVectorBatch>();
      AddChild(*list.elements, AddOffsets(list.offsets.data()));
    } else {
      const auto& map = As<orc::MapVectorBatch>();
      const std::int64_t count = AddOffsets(map.offsets.data());
      AddChild(*map.keys, count);
      AddChild(*map.elements, count);
      array_->child_data = {arrow::ArrayData::Make(array_->type->field(0)->type(), count, {nullptr},
                                                   array_->child_data, 0)};
    }
  }

  const orc::Type& type_;
  const orc::ColumnVectorBatch& vector_;
  const std::int64_t count_;
  const HiveType& stored_;
  OrcClock& clock_;
  const char* const present_;  // Null if no row is NULL.
  std::shared_ptr<arrow::ArrayData> array_;
};

}  // namespace

std::shared_ptr<arrow::ArrayData> ConvertOrcValues(const orc::Type& type,
                                                   const orc::ColumnVectorBatch& vector,
                                                   std::int64_t row_count, const HiveType& stored,
                                                   OrcClock& clock) {
  return OrcArrayMaker(type, vector, row_count, stored, clock).Make();
}

}  // namespace forage
