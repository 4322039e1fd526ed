#include "types/projection.h"

#include <arrow/record_batch.h>
#include <arrow/result.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace forage {

Schema ColumnsAt(const Schema& schema, const std::vector<std::size_t>& positions) {
  Schema chosen;
  for (const std::size_t position : positions) chosen.push_back(schema[position]);
  return chosen;
}

Batch ColumnsAt(const Batch& batch, const std::vector<std::size_t>& positions) {
  return batch->SelectColumns({positions.begin(), positions.end()}).ValueOrDie();
}

std::vector<std::size_t> AllPositions(std::size_t count) {
  std::vector<std::size_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

bool HasName(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const auto& each) { return EqualsIgnoreCase(each, name); });
}

}  // namespace forage
