#pragma once

#include <map>
#include <string>
#include <vector>

#include "hiveql/analysis/columns.h"

namespace forage::hiveql {

// Aggregates over a window's whole partitions, computed by a GROUP BY and a join in place of a
// sort. The grouping cannot spill, so it is used only where Shortcuts::first_rows is allowed.
struct PartitionGrouping {
  std::vector<std::string> keys;
  std::map<ColumnId, std::string> aggregates;  // Without OVER.

  // What may follow FROM: the rows of `from`, with these of the aggregates as further columns.
  std::string JoinedTo(const std::string& from, const ColumnSet& columns) const;
};

}  // namespace forage::hiveql
