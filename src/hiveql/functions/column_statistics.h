#pragma once

#include "hiveql/functions/rule.h"

namespace forage::hiveql::builders {

// compute_stats(column, bit_vectors), whose struct depends on the column's type.
Typed OfColumnStatistics(const RuleCall& call);

}  // namespace forage::hiveql::builders
