#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hiveql/analysis/plan.h"

// Where only row_number() = 1 matters, a grouping finds those rows without sorting the others.
namespace forage::hiveql {

struct FirstRowsSql {
  std::vector<std::string> items;          // Of the outer SELECT, which gives the step's columns.
  std::vector<std::string> grouped_items;  // Of the inner one.
  std::string group_by;
};

// Nothing unless this can stand for the step, of which the columns `given` are wanted for the rows
// that satisfy `above`.
std::optional<FirstRowsSql> AsFirstRows(const Plan& plan, const ColumnSet& given,
                                        const Predicate& above, const std::vector<HiveType>& types);

// Bytes that sort as the keys do. They are never NULL, which arg_min() would skip.
std::string SortBytesSql(const std::vector<WindowSortKey>& order);

}  // namespace forage::hiveql
