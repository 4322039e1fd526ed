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

// The same for all of a vector, which it fills a block of memory at a time.
void FillWholeVector(const HiveType& type, const arrow::ArrayData& from, std::int64_t first,
                     std::size_t count, duckdb_vector to);

void AppendVector(const VectorReader& from, RowRange rows, ColumnBuilder& to);

}  // namespace forage::engine
