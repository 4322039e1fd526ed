#pragma once

#include <compare>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"
#include "engine/duckdb_api.h"
#include "types/calendar.h"
#include "types/hive_type.h"

// DuckDB's flat vectors as Hive's types. The type must outlive each of these.
namespace forage::engine {

using Row = std::size_t;
using RowRange = std::ranges::iota_view<Row, Row>;

inline constexpr std::size_t kInlineTextMaxBytes = 12;
// A block of rows starts at a multiple of this, so one word of bits says which are NULL.
inline constexpr std::size_t kBlockRows = 64;

constexpr std::size_t SlotBytes(std::size_t width_bytes) {
  return width_bytes > 0 ? width_bytes : sizeof(duckdb_string_t);
}

class VectorReader {
 public:
  VectorReader(const HiveType& type, duckdb_vector vector, std::size_t size);
  // Of memory that is laid out as DuckDB's. `validity` may be null.
  VectorReader(const HiveType& type, std::size_t size, const char* data,
               const std::uint64_t* validity, std::vector<VectorReader> children);

  const HiveType& type() const { return *type_; }
  TypeKind kind() const { return type_->kind; }
  std::size_t size() const { return size_; }
  std::size_t width_bytes() const { return width_bytes_; }

  bool MayBeNull() const { return validity_ != nullptr; }
  [[gnu::always_inline]] bool IsNull(Row row) const {
    return validity_ != nullptr && ((validity_[row / 64] >> (row % 64)) & 1) == 0;
  }

  template <typename Value>
  Value Get(Row row) const {
    return LoadUnaligned<Value>(data_ + row * sizeof(Value));
  }
  // The row's own bytes, which for text and lists only point to the value. Not for a struct.
  std::string_view Slot(Row row) const {
    const std::size_t bytes = SlotBytes(width_bytes_);
    return {data_ + row * bytes, bytes};
  }
  // A boolean, an integer of any width, a date, or months.
  [[gnu::always_inline]] std::int64_t Integer(Row row) const {
    if (width_bytes_ == 8) return Get<std::int64_t>(row);
    if (width_bytes_ == 4) return Get<std::int32_t>(row);
    return width_bytes_ == 2 ? Get<std::int16_t>(row) : Get<std::int8_t>(row);
  }
  // Those, a decimal's unscaled value, or nanoseconds.
  [[gnu::always_inline]] Int128 Wide(Row row) const {
    return width_bytes_ == 16 ? Get<Int128>(row) : Integer(row);
  }
  [[gnu::always_inline]] double Real(Row row) const {
    return width_bytes_ == 8 ? Get<double>(row) : Get<float>(row);
  }
  // Text or binary. At least kInlineTextMaxBytes can be read at its start.
  [[gnu::always_inline]] std::string_view Text(Row row) const {
    const auto& text = reinterpret_cast<const duckdb_string_t*>(data_)[row].value;
    const std::size_t length = text.inlined.length;
    return {length <= kInlineTextMaxBytes ? text.inlined.inlined : text.pointer.ptr, length};
  }

  std::uint64_t NullsOfBlock(Row first) const {
    return validity_ == nullptr ? 0 : ~validity_[first / kBlockRows];
  }
  // As Integer(), Wide() or Real() for each row, but it looks at the width only once.
  template <typename Number>
  void ReadNumbers(Row first, std::size_t count, Number* numbers) const;

  // The rows of children() that belong to an array or a map.
  RowRange Elements(Row row) const {
    const auto entry = Get<duckdb_list_entry>(row);
    return {entry.offset, entry.offset + entry.length};
  }
  // As HiveType::children.
  const std::vector<VectorReader>& children() const { return children_; }

 private:
  const HiveType* type_;
  std::size_t size_;
  std::size_t width_bytes_;
  const char* data_;
  const std::uint64_t* validity_;
  std::vector<VectorReader> children_;
};

// Every row must be set once.
class VectorWriter {
 public:
  VectorWriter(const HiveType& type, duckdb_vector vector);

  const HiveType& type() const { return *type_; }
  TypeKind kind() const { return type_->kind; }
  std::size_t width_bytes() const { return width_bytes_; }

  void SetNull(Row row);

  template <typename Value>
  void Set(Row row, Value value) {
    std::memcpy(data_ + row * sizeof value, &value, sizeof value);
  }
  // Keeps the low bits, which is how Hive's integers overflow.
  [[gnu::always_inline]] void SetInteger(Row row, Int128 value) {
    if (width_bytes_ == 8) return Set(row, static_cast<std::int64_t>(value));
    if (width_bytes_ == 4) return Set(row, static_cast<std::int32_t>(value));
    if (width_bytes_ == 16) return Set(row, value);
    if (width_bytes_ == 2) return Set(row, static_cast<std::int16_t>(value));
    Set(row, static_cast<std::int8_t>(value));
  }
  [[gnu::always_inline]] void SetReal(Row row, double value) {
    if (width_bytes_ == 8) return Set(row, value);
    Set(row, static_cast<float>(value));
  }
  // As SetInteger() or SetReal() for each row of a block, and SetNull() for each bit of `nulls`.
  template <typename Number>
  void WriteNumbers(Row first, std::size_t count, const Number* numbers, std::uint64_t nulls);
  // Copies the bytes. Text must be valid UTF-8.
  void SetText(Row row, std::string_view text);
  // A copy that lives as long as the vector, for strings to point into. It overwrites `row`.
  const char* Retain(Row row, std::string_view bytes);

  // Makes the row an array or a map, and returns the first of its `count` rows of children().
  Row SetElements(Row row, std::size_t count) {
    const Row first = AddElements(count);
    Set(row, duckdb_list_entry{first, count});
    return first;
  }
  Row AddElements(std::size_t count);
  std::vector<VectorWriter>& children() { return children_; }

  [[gnu::always_inline]] void Copy(Row row, const VectorReader& from, Row from_row) {
    if (from.IsNull(from_row)) return SetNull(row);
    if (width_bytes_ > 0) return SetInteger(row, from.Wide(from_row));
    type_->IsNested() ? CopyNested(row, from, from_row) : SetText(row, from.Text(from_row));
  }
  // Sets the row to the one before it, whose text or elements it then shares.
  void RepeatLastRow(Row row);

 private:
  void CopyNested(Row row, const VectorReader& from, Row from_row);
  void FindBuffers();

  const HiveType* type_;
  duckdb_vector vector_;
  std::size_t width_bytes_;
  char* data_ = nullptr;
  std::uint64_t* validity_ = nullptr;
  std::size_t element_count_ = 0;
  std::size_t element_capacity_ = 0;
  std::vector<VectorWriter> children_;
};

// Whether each vector has the same value as in the row before. It takes no time to look inside
// text or a list, so it sees only those that the two rows share.
bool RepeatsLastRow(std::span<const VectorReader> vectors, Row row);

// Hive's order of two values of one type: NULL first, NaN last.
std::weak_ordering CompareValues(const VectorReader& left, Row left_row, const VectorReader& right,
                                 Row right_row);

}  // namespace forage::engine
