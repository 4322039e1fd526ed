#pragma once

#include <vector>

#include "base/settings.h"
#include "catalog/catalog.h"
#include "engine/clock.h"
#include "hiveql/analysis/translator.h"

namespace forage::engine {

// The scan's partitions that pass its predicate, in the catalog's order.
std::vector<Partition> PrunedPartitions(const Settings& settings, const QueryClock& clock,
                                        Catalog& catalog, const hiveql::QueryScan& scan);

}  // namespace forage::engine
