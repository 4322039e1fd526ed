#pragma once

#include <vector>

#include "types/stream.h"

namespace forage {

// The columns at those positions.
Schema ColumnsAt(const Schema& schema, const std::vector<std::size_t>& positions);
Batch ColumnsAt(const Batch& batch, const std::vector<std::size_t>& positions);

// 0, 1, … count - 1.
std::vector<std::size_t> AllPositions(std::size_t count);

// In any letter case.
bool HasName(const std::vector<std::string>& names, std::string_view name);

}  // namespace forage
