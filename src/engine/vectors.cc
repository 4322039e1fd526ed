#include "engine/vectors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "types/column_view.h"

namespace forage::engine {
namespace {

bool HoldsBytes(const HiveType& type) { return type.IsText() || type.kind == TypeKind::kBinary; }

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

}  // namespace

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
  std::ranges::copy(text, slot.value.inlined.inlined);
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

void VectorWriter::Copy(Row row, const VectorReader& from, Row from_row) {
  if (from.IsNull(from_row)) return SetNull(row);
  if (HoldsBytes(*type_)) return SetText(row, from.Text(from_row));
  if (!type_->IsNested()) return SetInteger(row, from.Wide(from_row));
  const bool is_struct = kind() == TypeKind::kStruct;
  const RowRange members = is_struct ? RowRange(from_row, from_row + 1) : from.Elements(from_row);
  const Row first = is_struct ? row : SetElements(row, members.size());
  for (std::size_t i = 0; i < children_.size(); ++i) {
    Row next = first;
    for (const Row member : members) children_[i].Copy(next++, from.children()[i], member);
  }
}

std::weak_ordering CompareValues(const VectorReader& left, Row left_row, const VectorReader& right,
                                 Row right_row) {
  if (left.IsNull(left_row) || right.IsNull(right_row)) {
    return right.IsNull(right_row) <=> left.IsNull(left_row);
  }
  if (HoldsBytes(left.type())) return left.Text(left_row) <=> right.Text(right_row);
  if (left.type().IsFloating()) {
    const double a = left.Real(left_row);
    const double b = right.Real(right_row);
    return std::isnan(a) || std::isnan(b) ? std::isnan(a) <=> std::isnan(b) : (a > b) <=> (a < b);
  }
  if (!left.type().IsNested()) return left.Wide(left_row) <=> right.Wide(right_row);
  if (left.kind() == TypeKind::kStruct) return CompareMembers(left, left_row, right, right_row);
  const RowRange a = left.Elements(left_row);
  const RowRange b = right.Elements(right_row);
  if (left.kind() == TypeKind::kMap) return CompareMaps(left, a, right, b);
  return std::lexicographical_compare_three_way(
      a.begin(), a.end(), b.begin(), b.end(),
      [&](Row x, Row y) { return CompareMembers(left, x, right, y); });
}

}  // namespace forage::engine
