#pragma once

#include <string>
#include <vector>

#include "base/settings.h"
#include "catalog/catalog.h"
#include "engine/clock.h"
#include "engine/duck_db.h"
#include "hiveql/analysis/translator.h"

namespace forage::engine {

// The values of each of some partitions of one table.
using PartitionList = std::vector<std::vector<std::string>>;

// Those for which the condition is true, in their order unless `order_by` has keys. Both are SQL
// as QueryScan::partition_predicate, and may read what `duckdb` has defined.
PartitionList SelectPartitions(DuckDb& duckdb, const Table& table, const PartitionList& partitions,
                               const std::string& condition, const std::string& order_by = "");

// Those that pass the scan's predicate.
PartitionList PassingPartitions(const Settings& settings, const QueryClock& clock,
                                const hiveql::QueryScan& scan, PartitionList partitions);

}  // namespace forage::engine
