#pragma once

#include <vector>

#include "connectors/hbase/cells/mapping.h"
#include "connectors/hbase/client.h"
#include "hiveql/analysis/predicate.h"

namespace forage::hbase {

// Ranges that hold every HBase row which can pass `predicate`, whose columns have positional
// names. They are ascending and apart.
std::vector<KeyRange> KeyRangesOf(const hiveql::Predicate& predicate, const ColumnMapping& mapping);

// Of lists such as that.
std::vector<KeyRange> Intersection(const std::vector<KeyRange>& left,
                                   const std::vector<KeyRange>& right);

}  // namespace forage::hbase
