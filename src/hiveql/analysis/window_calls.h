#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "hiveql/analysis/plan.h"

namespace forage::hiveql {

// The window functions of one SELECT.
struct WindowCalls {
  const std::vector<NamedWindow>* named = nullptr;
  const Plan* input = nullptr;  // Before any GROUP BY.
  // These three are computed first, in this order. A call's SQL may repeat its keys and arguments,
  // so the keys and the random arguments get columns.
  Definitions keys;
  Definitions nested;  // The calls of lag() and lead() in other calls' arguments.
  Definitions arguments;
  std::optional<ColumnId> row_id;  // One of `keys`.
  // By the SQL of their windows' keys.
  std::map<std::string, Definitions> definitions;
  // The keys of the calls that a kernel computes from frames.
  std::set<std::string> framed_keys;
  // Such calls that a grouping may stand for, by their keys. They are not in `definitions`.
  std::map<std::string, std::pair<Definitions, PartitionGrouping>> groupable;
  // So that a repeated call or key is computed once, and numbers tied rows alike.
  std::map<std::string, ColumnId> columns_by_sql;
  std::size_t count = 0;  // With the repeats.
  // The select list's aliases, if the calls may fall back on them.
  const std::map<std::string, const Expression*>* aliases = nullptr;
  // The columns that every call partitions by. Nothing before the first call.
  std::optional<ColumnSet> partition_columns;
  std::map<ColumnId, WindowKeys> row_numbers;

  // Moves the definitions into steps on top of the plan.
  void ApplyTo(Plan& plan);
};

}  // namespace forage::hiveql
