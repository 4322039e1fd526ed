#pragma once

#include <memory>

#include "types/stream.h"

namespace forage::engine {

// The same rows, in batches so small that the query allocates only a few megabytes for each. DuckDB
// computes an expression for all the rows of a batch at once, however large its values are.
std::unique_ptr<BatchReader> Paced(std::unique_ptr<BatchReader> reader);

}  // namespace forage::engine
