#include "hiveql/analysis/partition_grouping.h"

#include <fmt/format.h>

#include "base/text.h"

namespace forage::hiveql {

std::string PartitionGrouping::JoinedTo(const std::string& from, const ColumnSet& columns) const {
  std::vector<std::string> items;
  for (const ColumnId column : columns)
    items.push_back(fmt::format("{} AS {}", aggregates.at(column), ColumnSql(column)));
  std::vector<std::string> matches = {"TRUE"};
  for (std::size_t i = 0; i < keys.size(); ++i) {
    items.push_back(fmt::format("{} AS group_key_{}", keys[i], i));
    matches.push_back(fmt::format("{} IS NOT DISTINCT FROM group_key_{}", keys[i], i));
  }
  // The rows are kept, since a second reading of them might give other values.
  return fmt::format(
      "(WITH kept_rows AS MATERIALIZED (SELECT * FROM {}) "
      "SELECT * FROM kept_rows JOIN (SELECT {} FROM kept_rows GROUP BY ({})) ON {})",
      from, Join(items, ", "), Join(keys, ", "), Join(matches, " AND "));
}

}  // namespace forage::hiveql
