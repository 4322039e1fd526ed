#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "hiveql/analysis/plan.h"
#include "hiveql/analysis/predicate.h"

// Carries what is known of the rows that matter from a step's result down to its inputs.
namespace forage::hiveql {

// Forgets the tests of any other column.
Predicate OnlyOver(const Predicate& predicate, const ColumnSet& columns);
// The SQL with NULL in place of each column. `types` is by column.
std::string OfNulls(const std::string& sql, const std::vector<HiveType>& types);
// The same value over the step's input. Nothing unless each row of that input decides it.
std::optional<std::string> BelowSelect(const SelectStep& select, const std::string& sql);

// `where` holds of the rows that pass the step's own filter.
Predicate PushThroughSelect(const SelectStep& select, const Predicate& where,
                            const Predicate& above);

// To input 0 or 1 of a join, whose matching rows satisfy `on`.
Predicate PushThroughJoin(const Plan& join, const Predicate& on, std::size_t input,
                          const Predicate& above, const std::vector<HiveType>& types);

// From each use of a view or a WITH query, of which there is at least one.
Predicate PushIntoShared(std::vector<Predicate> uses);

// As QueryScan::partition_predicate, before it becomes SQL.
Predicate PartitionPredicate(const ScanStep& scan, const Predicate& above);
// As QueryScan::row_predicate.
Predicate RowPredicate(const ScanStep& scan, const Predicate& above);

}  // namespace forage::hiveql
