#include "engine/vectors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "types/column_view.h"

namespace forage::engine {
namespace {

std::size_t VectorWidthOf(const HiveType& type) {
  if (type.kind <= TypeKind::kBoolean) return 1;
  if (type.kind != TypeKind::kDecimal) return FixedWidthOf(type.kind);
  if (type.precision <= 9) return type.precision <= 4 ? 2 : 4;
  return type.precision <= 18 ? 8 : 16;
}

duckdb_vector ChildVector(const HiveType& type, duckdb_vector vector, std::size_t index) {
  if (type.kind == TypeKind::kStruct) return duckdb_struct_vector_get_child(vector, index);
  duckdb_vector elements = duckdb_list_vector_get_child(vector);
  return type.kind == TypeKind::kMap ? duckdb_struct_vector_get_child(elements, index) : elements;
}

std::weak_ordering CompareMembers(const VectorReader& left, Row left_row, const VectorReader& right,
                                  Row right_row) {
  for (std::size_t i = 0; i < left.children().size(); ++i) {
    const auto order = CompareValues(left.children()[i], left_row, right.children()[i], right_row);
    if (order != 0) return order;
  }
  return std::weak_ordering::equivalent;
}

// As in Hive, the order of their entries does not matter: sizes come first, then the sorted keys.
std::weak_ordering CompareMaps(const VectorReader& left, RowRange left_entries,
                               const VectorReader& right, RowRange right_entries) {
  if (left_entries.size() != right_entries.size())
    return left_entries.size() <=> right_entries.size();
  const auto sorted = [](const VectorReader& map, RowRange entries) {
    std::vector<Row> rows(entries.begin(), entries.end());
    std::ranges::sort(rows, [&](Row a, Row b) { return CompareMembers(map, a, map, b) < 0; });
    return rows;
  };
  const std::vector<Row> a = sorted(left, left_entries);
  const std::vector<Row> b = sorted(right, right_entries);
  return std::lexicographical_compare_three_way(
      a.begin(), a.end(), b.begin(), b.end(),
      [&](Row x, Row y) { return CompareMembers(left, x, right, y); });
}

// The compiler turns the loop over a whole block into vector instructions.
template <typename From, typename To>
void ConvertNumbers(const void* __restrict from, std::size_t count, void* __restrict to) {
  const auto convert = [&](std::size_t i) {
    const auto* source = static_cast<const char*>(from) + i * sizeof(From);
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): a TINYINT is a number.
    const auto number = static_cast<To>(LoadUnaligned<From>(source));
    std::memcpy(static_cast<char*>(to) + i * sizeof number, &number, sizeof number);
  };
  if (count == kBlockRows) {
    for (std::size_t i = 0; i < kBlockRows; ++i) convert(i);
  } else {
    for (std::size_t i = 0; i < count; ++i) convert(i);
  }
}

// Calls `use` with a value of the type in which a vector of that width stores such a number.
template <typename Number>
void WithStoredType(std::size_t width_bytes, const auto& use) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (width_bytes == 8) use(double());
    if (width_bytes == 4) use(float());
  } else {
    if (width_bytes == 16) use(Int128());
    if (width_bytes == 8) use(std::int64_t());
    if (width_bytes == 4) use(std::int32_t());
    if (width_bytes == 2) use(std::int16_t());
    if (width_bytes == 1) use(std::int8_t());
  }
}

}  // namespace

template <typename Number>
void VectorReader::ReadNumbers(Row first, std::size_t count, Number* numbers) const {
  WithStoredType<Number>(width_bytes_, [&](auto stored) {
    ConvertNumbers<decltype(stored), Number>(data_ + first * sizeof stored, count, numbers);
  });
}
template void VectorReader::ReadNumbers(Row, std::size_t, std::int64_t*) const;
template void VectorReader::ReadNumbers(Row, std::size_t, Int128*) const;
template void VectorReader::ReadNumbers(Row, std::size_t, double*) const;

template <typename Number>
void VectorWriter::WriteNumbers(Row first, std::size_t count, const Number* numbers,
                                std::uint64_t nulls) {
  WithStoredType<Number>(width_bytes_, [&](auto stored) {
    ConvertNumbers<Number, decltype(stored)>(numbers, count, data_ + first * sizeof stored);
  });
  if (count < kBlockRows) nulls &= (std::uint64_t{1} << count) - 1;
  if (nulls == 0) return;
  SetNull(first + std::countr_zero(nulls));
  validity_[first / kBlockRows] &= ~nulls;
}
template void VectorWriter::WriteNumbers(Row, std::size_t, const std::int64_t*, std::uint64_t);
template void VectorWriter::WriteNumbers(Row, std::size_t, const Int128*, std::uint64_t);
template void VectorWriter::WriteNumbers(Row, std::size_t, const double*, std::uint64_t);

VectorReader::VectorReader(const HiveType& type, duckdb_vector vector, std::size_t size)
    : type_(&type),
      size_(size),
      width_bytes_(VectorWidthOf(type)),
      data_(static_cast<const char*>(duckdb_vector_get_data(vector))),
      validity_(duckdb_vector_get_validity(vector)) {
  if (!type.IsNested()) return;
  if (type.kind != TypeKind::kStruct) size = duckdb_list_vector_get_size(vector);
  for (const HiveType& child : type.children) {
    children_.emplace_back(child, ChildVector(type, vector, children_.size()), size);
  }
}

VectorReader::VectorReader(const HiveType& type, std::size_t size, const char* data,
                           const std::uint64_t* validity, std::vector<VectorReader> children)
    : type_(&type),
      size_(size),
      width_bytes_(VectorWidthOf(type)),
      data_(data),
      validity_(validity),
      children_(std::move(children)) {}

VectorWriter::VectorWriter(const HiveType& type, duckdb_vector vector)
    : type_(&type),
      vector_(vector),
      width_bytes_(VectorWidthOf(type)),
      data_(static_cast<char*>(duckdb_vector_get_data(vector))) {
  for (const HiveType& child : type.children) {
    children_.emplace_back(child, ChildVector(type, vector, children_.size()));
  }
  if (type.kind == TypeKind::kArray || type.kind == TypeKind::kMap) {
    element_count_ = duckdb_list_vector_get_size(vector);
  }
}

void VectorWriter::FindBuffers() {
  data_ = static_cast<char*>(duckdb_vector_get_data(vector_));
  validity_ = nullptr;
  if (kind() != TypeKind::kStruct) return;
  for (VectorWriter& field : children_) field.FindBuffers();
}

void VectorWriter::SetNull(Row row) {
  if (validity_ == nullptr) {
    duckdb_vector_ensure_validity_writable(vector_);
    validity_ = duckdb_vector_get_validity(vector_);
  }
  validity_[row / 64] &= ~(std::uint64_t{1} << (row % 64));
  if (kind() == TypeKind::kStruct) {
    for (VectorWriter& field : children_) field.SetNull(row);
  } else if (width_bytes_ == 0) {
    Set(row, Int128{0});  // An empty string or list.
  }
}

void VectorWriter::SetText(Row row, std::string_view text) {
  if (text.size() > kInlineTextMaxBytes) {
    Retain(row, text);
    return;
  }
  auto& slot = reinterpret_cast<duckdb_string_t*>(data_)[row];
  slot = {};
  slot.value.inlined.length = text.size();
  CopyBytes(slot.value.inlined.inlined, text.data(), text.size());
}

const char* VectorWriter::Retain(Row row, std::string_view bytes) {
  if (bytes.size() > std::numeric_limits<std::int32_t>::max()) {
    throw Error({.cause = "a value is longer than 2 GB"});
  }
  // The checked call would turn invalid UTF-8 into NULL, and takes time over what is known.
  duckdb_unsafe_vector_assign_string_element_len(vector_, row, bytes.data(), bytes.size());
  return reinterpret_cast<duckdb_string_t*>(data_)[row].value.pointer.ptr;
}

Row VectorWriter::AddElements(std::size_t count) {
  const Row first = element_count_;
  element_count_ += count;
  if (element_count_ > element_capacity_) {
    element_capacity_ = std::bit_ceil(element_count_);
    if (duckdb_list_vector_reserve(vector_, element_capacity_) == DuckDBError) {
      throw Error({.cause = "the arrays are too large for memory"});
    }
    for (VectorWriter& child : children_) child.FindBuffers();
  }
  duckdb_list_vector_set_size(vector_, element_count_);
  return first;
}

void VectorWriter::CopyNested(Row row, const VectorReader& from, Row from_row) {
  const bool is_struct = kind() == TypeKind::kStruct;
  const RowRange members = is_struct ? RowRange(from_row, from_row + 1) : from.Elements(from_row);
  const Row first = is_struct ? row : SetElements(row, members.size());
  for (std::size_t i = 0; i < children_.size(); ++i) {
    Row next = first;
    for (const Row member : members) children_[i].Copy(next++, from.children()[i], member);
  }
}

void VectorWriter::RepeatLastRow(Row row) {
  const Row last = row - 1;
  if (validity_ != nullptr && (validity_[last / 64] >> (last % 64) & 1) == 0) return SetNull(row);
  if (kind() == TypeKind::kStruct) {
    for (VectorWriter& field : children_) field.RepeatLastRow(row);
  } else {
    const std::size_t bytes = SlotBytes(width_bytes_);
    CopyBytes(data_ + row * bytes, data_ + last * bytes, bytes);
  }
}

bool RepeatsLastRow(std::span<const VectorReader> vectors, Row row) {
  return row > 0 && std::ranges::all_of(vectors, [&](const VectorReader& in) {
           if (in.IsNull(row) || in.IsNull(row - 1)) return in.IsNull(row) == in.IsNull(row - 1);
           return in.kind() == TypeKind::kStruct ? RepeatsLastRow(in.children(), row)
                                                 : in.Slot(row) == in.Slot(row - 1);
         });
}

std::weak_ordering CompareValues(const VectorReader& left, Row left_row, const VectorReader& right,
                                 Row right_row) {
  if (left.IsNull(left_row) || right.IsNull(right_row)) {
    return right.IsNull(right_row) <=> left.IsNull(left_row);
  }
  if (left.type().IsFloating()) {
    const double a = left.Real(left_row);
    const double b = right.Real(right_row);
    return std::isnan(a) || std::isnan(b) ? std::isnan(a) <=> std::isnan(b) : (a > b) <=> (a < b);
  }
  if (left.width_bytes() > 0) return left.Wide(left_row) <=> right.Wide(right_row);
  if (!left.type().IsNested()) return left.Text(left_row) <=> right.Text(right_row);
  if (left.kind() == TypeKind::kStruct) return CompareMembers(left, left_row, right, right_row);
  const RowRange a = left.Elements(left_row);
  const RowRange b = right.Elements(right_row);
  if (left.kind() == TypeKind::kMap) return CompareMaps(left, a, right, b);
  return std::lexicographical_compare_three_way(
      a.begin(), a.end(), b.begin(), b.end(),
      [&](Row x, Row y) { return CompareMembers(left, x, right, y); });
}

}  // namespace forage::engine
