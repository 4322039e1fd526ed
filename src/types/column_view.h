#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "types/calendar.h"
#include "types/hive_type.h"

namespace forage {

// Reads an Arrow array of a Hive type with no virtual call. The type and the array must outlive it.
class ColumnView {
 public:
  ColumnView(const HiveType& type, const arrow::ArrayData& array, std::int64_t parent_offset = 0);

  const HiveType& type() const { return *type_; }
  TypeKind kind() const { return kind_; }

  bool MayBeNull() const { return may_be_null_; }
  bool IsNull(std::int64_t row) const {
    return may_be_null_ && (validity_ == nullptr || !Bit(validity_, row));
  }
  bool Boolean(std::int64_t row) const { return Bit(values_, row); }

  // Fixed-width kinds, as the type that hive_type.h lists; Int128 for those stored as decimal128.
  template <typename Number>
  Number Value(std::int64_t row) const {
    return LoadUnaligned<Number>(values_ + (offset_ + row) * sizeof(Number));
  }
  Timestamp TimestampAt(std::int64_t row) const { return Timestamp::FromNanos(Value<Int128>(row)); }

  // Text and binary.
  std::string_view Bytes(std::int64_t row) const {
    return {bytes_ + Begin(row), static_cast<std::size_t>(End(row) - Begin(row))};
  }

  // The rows of children() that belong to an array or a map.
  std::int32_t Begin(std::int64_t row) const { return Value<std::int32_t>(row); }
  std::int32_t End(std::int64_t row) const { return Value<std::int32_t>(row + 1); }

  // As HiveType::children. A struct's fields share its row numbers.
  const std::vector<ColumnView>& children() const { return children_; }

 private:
  bool Bit(const std::uint8_t* bits, std::int64_t row) const {
    return ((bits[(offset_ + row) >> 3] >> ((offset_ + row) & 7)) & 1) != 0;
  }

  const HiveType* type_;
  TypeKind kind_;
  bool may_be_null_;
  std::int64_t offset_;
  const std::uint8_t* validity_ = nullptr;
  const std::uint8_t* values_ = nullptr;
  const char* bytes_ = "";
  std::vector<ColumnView> children_;
};

// Views of the batch's columns from `first_column` on, one for each column of the schema.
std::vector<ColumnView> ViewColumns(const Schema& schema, const arrow::RecordBatch& batch,
                                    std::size_t first_column = 0);

// The bytes that one value of a fixed-width kind takes in a batch. 0 for other kinds and boolean.
constexpr std::size_t FixedWidthOf(TypeKind kind) {
  switch (kind) {
    case TypeKind::kTinyInt:
      return 1;
    case TypeKind::kSmallInt:
      return 2;
    case TypeKind::kInt:
    case TypeKind::kFloat:
    case TypeKind::kDate:
    case TypeKind::kIntervalYearMonth:
      return 4;
    case TypeKind::kBigInt:
    case TypeKind::kDouble:
      return 8;
    case TypeKind::kDecimal:
    case TypeKind::kTimestamp:
    case TypeKind::kIntervalDayTime:
      return 16;
    default:
      return 0;
  }
}

}  // namespace forage
