#include "engine/memory/vector_bytes.h"

#include <algorithm>

namespace forage::engine {

std::size_t BytesOfRows(std::span<const VectorReader> vectors, RowRange rows) {
  std::size_t bytes = 0;
  for (const VectorReader& vector : vectors) {
    bytes += rows.size() * (1 + vector.width_bytes());
    if (vector.width_bytes() > 0) continue;
    const bool is_nested = vector.type().IsNested();
    for (const Row row : rows) {
      if (vector.IsNull(row)) continue;
      if (!is_nested) {
        bytes += vector.Text(row).size();
        continue;
      }
      bytes +=
          BytesOfRows(vector.children(), vector.kind() == TypeKind::kStruct ? RowRange(row, row + 1)
                                                                            : vector.Elements(row));
    }
  }
  return bytes;
}

RowRange RowsWithin(std::span<const VectorReader> vectors, RowRange rows, std::size_t bytes_max) {
  while (rows.size() > 1) {
    const std::size_t bytes = BytesOfRows(vectors, rows);
    if (bytes <= bytes_max) break;
    rows = {rows.front(), rows.front() + std::max<std::size_t>(rows.size() * bytes_max / bytes, 1)};
  }
  return rows;
}

}  // namespace forage::engine
