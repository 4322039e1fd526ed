#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>

namespace forage {

// A run of NULLs that has been left out of a column.
struct NullGap {
  std::int64_t values_before;
  std::int64_t rows;
};

// Puts the gaps, which are in order, into an array that a ColumnBuilder has made.
std::shared_ptr<arrow::ArrayData> WithNullGaps(const arrow::ArrayData& values,
                                               std::span<const NullGap> gaps);

}  // namespace forage
