#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "hiveql/analysis/plan.h"
#include "hiveql/analysis/runtime_pruning.h"

namespace forage::hiveql {

// DuckDB would take longer to plan a key query with more SQL than pruning is likely to save.
inline constexpr std::size_t kKeySqlBytesMax = 1 << 16;

// What the SqlWriter has made of a statement's plans, which must outlive this.
struct WrittenPlans {
  // A step at which values can begin: a scan, VALUES, a grouping or a LIMIT.
  struct Origin {
    std::string from;  // What may follow FROM.
    ColumnSet columns;
    Predicate predicate;  // Of its rows that matter.
  };

  struct Subquery {
    const Plan* plan = nullptr;
    // For one that gives a value: its SQL in expressions, and that column.
    std::string scalar_sql;
    ColumnId scalar_column = 0;
  };

  std::map<const Plan*, Origin> origins;
  std::vector<Subquery> subqueries;  // Each after those that it holds.
  std::vector<const Plan*> shared;   // By SharedStep::index.
};

// The side of a JoinComparison that gives the keys.
struct KeySource {
  std::string sql;
  // The rows that it is computed from. Null if it reads a subquery.
  const Plan* plan = nullptr;
  // How many subqueries were written before it. A later one may be a query that encloses it.
  std::size_t subquery_count = 0;
};

// Follows the source's columns down to where their values begin, and fills in the query's parts.
// False if no query is sure to give all those values. `types` is by column.
bool TraceKeys(const WrittenPlans& written, const std::vector<HiveType>& types,
               const KeySource& source, KeyQuery& query);

}  // namespace forage::hiveql
