#pragma once

#include <cstdint>

#include "engine/vectors.h"
#include "types/column_builder.h"
#include "types/column_view.h"

// Columns between batches and DuckDB's vectors.
namespace forage::engine {

// Rows of `from`, starting at `first`, into rows of `to`, starting at `to_row`.
void FillVector(const ColumnView& from, std::int64_t first, std::size_t count, VectorWriter& to,
                Row to_row);

void AppendVector(const VectorReader& from, RowRange rows, ColumnBuilder& to);

}  // namespace forage::engine
