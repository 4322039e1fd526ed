#pragma once

#include <string>

#include "hiveql/analysis/plan.h"

namespace forage::hiveql {

// DuckDB skips Parquet's row groups only by its own IN, which a long list does not use. This WHERE
// clause repeats such lists on the scan itself. It is empty if there are none.
std::string LongListFilter(const ScanStep& scan, const Predicate& above);

}  // namespace forage::hiveql
