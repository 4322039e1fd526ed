#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "hiveql/syntax/transform.h"

namespace forage::hiveql {

// The SQL names each scan, stage and shared plan by one of these and its number.
inline constexpr std::string_view kScanPrefix = "scan_";
inline constexpr std::string_view kStagePrefix = "stage_";
inline constexpr std::string_view kSharedPrefix = "shared_";
// The rows that a recursive query's last round gave.
inline constexpr std::string_view kRecursionPrefix = "recursion_";

// A relation that is no table, and that the engine must supply. TranslatedQuery lists the stages
// and the scans of the whole statement, and each piece of SQL reads some of them.
struct QueryStage {
  std::string relation;

  // For a script's output: the script, and the query that it reads.
  std::shared_ptr<const Transform> script;
  Schema output;  // Under positional names, as is the input.
  std::string input_sql;
  Schema input;

  // Otherwise it limits a recursive query, which reads the empty relation once in each round, and
  // calls the condition of the same name for each new row.
  struct Limit {
    std::int64_t most = 0;
    ErrorText error;
  };
  Limit rounds;
  Limit rows;
};

// One script reads all the rows, as Hive's only reducer would, so SORT BY orders all of them.
// The keys of DISTRIBUTE BY come after its keys, and so keep together as far as that allows.
Query WithDistributionSorted(Query query);

// The number in a QueryScan::relation.
std::size_t ScanNumber(std::string_view relation);

// How often the SQL names each of the relations with this prefix, by their numbers.
std::map<std::size_t, int> CountMentions(std::string_view sql, std::string_view prefix);

}  // namespace forage::hiveql
