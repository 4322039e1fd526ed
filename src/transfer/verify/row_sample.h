#pragma once

#include <vector>

#include "transfer/verify/comparison.h"
#include "transfer/verify/row_sketch.h"

namespace forage {

// A few of each side's rows, from a sketch of the source's less the target's. The two versions
// of a changed row follow each other.
std::vector<ExtraRow> SampleRows(const Comparison& comparison, const RowSketch& difference);

}  // namespace forage
