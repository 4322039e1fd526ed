#pragma once

#include "types/exact_conversion.h"

// Exact conversions that also look into arrays, maps and structs. A struct may gain fields at its
// end, which are NULL.
namespace forage {

bool MayConvertNested(const HiveType& from, const HiveType& to);

// As ConvertExactly().
std::shared_ptr<arrow::ArrayData> ConvertNested(const HiveType& from,
                                                const std::shared_ptr<arrow::ArrayData>& values,
                                                const Column& to, std::int64_t first_row);

}  // namespace forage
