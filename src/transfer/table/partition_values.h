#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "catalog/table.h"
#include "types/column_view.h"

namespace forage {

// Whether Hive puts this text into the folder of NULL.
inline bool IsDefaultPartitionText(std::string_view text) {
  return text.empty() || text == kDefaultPartitionValue;
}

// Throws at the first value of a partition column that would come back from its folder as NULL.
// `first_row` is the number of the column's first row.
void CheckPartitionValues(const ColumnView& values, std::int64_t rows, std::int64_t first_row,
                          const std::string& column, const std::string& fix);

}  // namespace forage
