#pragma once

#include <algorithm>
#include <memory_resource>
#include <unordered_set>
#include <vector>

#include "engine/vectors.h"

// An array's elements, as rows of the vector that holds those of all arrays.
namespace forage::engine {

// Up to this many, comparing each with each is faster than anything that allocates.
inline constexpr std::size_t kFewElementsMax = 16;

// None for a NULL array.
inline std::vector<Row> ElementRows(const VectorReader& list, Row row) {
  if (list.IsNull(row)) return {};
  const RowRange elements = list.Elements(row);
  return {elements.begin(), elements.end()};
}

inline bool HasNullElement(const VectorReader& list, Row row) {
  return std::ranges::any_of(list.Elements(row),
                             [&](Row element) { return list.children()[0].IsNull(element); });
}

void SetArray(VectorWriter& out, Row row, const VectorReader& values, const auto& rows) {
  Row next = out.SetElements(row, rows.size());
  for (const Row element : rows) out.children()[0].Copy(next++, values, element);
}

inline void SetTextArray(VectorWriter& out, Row row, const std::vector<std::string_view>& texts) {
  Row next = out.SetElements(row, texts.size());
  for (const std::string_view text : texts) out.children()[0].SetText(next++, text);
}

// std::stable_sort() allocates even for a few.
void StableSort(std::vector<Row>& rows, const auto& less) {
  if (rows.size() > kFewElementsMax) return std::stable_sort(rows.begin(), rows.end(), less);
  for (std::size_t i = 1; i < rows.size(); ++i) {
    for (std::size_t at = i; at > 0 && less(rows[at], rows[at - 1]); --at) {
      std::swap(rows[at], rows[at - 1]);
    }
  }
}

inline void SortRows(const VectorReader& values, std::vector<Row>& rows) {
  StableSort(rows, [&](Row a, Row b) { return CompareValues(values, a, values, b) < 0; });
}

// Keeps the first of equal values, in their order.
inline void DropRepeats(const VectorReader& values, std::vector<Row>& rows) {
  if (rows.size() > kFewElementsMax && !values.type().IsNested() && !values.type().IsFloating()) {
    const auto hash = [&](Row row) {
      if (values.IsNull(row)) return std::size_t{0};
      return values.width_bytes() > 0 ? static_cast<std::size_t>(values.Wide(row))
                                      : std::hash<std::string_view>()(values.Text(row));
    };
    const auto equal = [&](Row a, Row b) { return CompareValues(values, a, values, b) == 0; };
    std::pmr::monotonic_buffer_resource memory;
    std::pmr::unordered_set<Row, decltype(hash), decltype(equal)> seen(rows.size(), hash, equal,
                                                                       &memory);
    std::erase_if(rows, [&](Row row) { return !seen.insert(row).second; });
    return;
  }
  SortRows(values, rows);
  const auto repeats = std::ranges::unique(
      rows, [&](Row a, Row b) { return CompareValues(values, a, values, b) == 0; });
  rows.erase(repeats.begin(), repeats.end());
  std::ranges::sort(rows);
}

}  // namespace forage::engine
