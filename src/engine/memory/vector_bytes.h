#pragma once

#include <cstddef>
#include <span>

#include "engine/vectors.h"

namespace forage::engine {

// About what the rows' values take.
std::size_t BytesOfRows(std::span<const VectorReader> vectors, RowRange rows);

// The first rows of `rows` that take at most `bytes_max`, or else the first alone.
RowRange RowsWithin(std::span<const VectorReader> vectors, RowRange rows, std::size_t bytes_max);

}  // namespace forage::engine
