#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "hiveql/analysis/predicate.h"

// Pruning that depends on rows which the query itself reads. It is only advice: the query's SQL
// gives the same rows whether or not the engine follows it.
namespace forage::hiveql {

// A test in a Predicate: some key of a KeyQuery stands in that query's relation to the operand.
// It never lies under a NOT, so the engine may take it for true.
struct KeyTest {
  std::size_t query = 0;
  std::string operand;  // SQL.

  std::string ToSql() const;
};

std::optional<KeyTest> AsKeyTest(const Predicate& test);
// In order, with repeats.
std::vector<std::size_t> KeyQueriesOf(const Predicate& predicate);
Predicate WithoutKeyTests(const Predicate& predicate);

// At least the values that one side of a JoinComparison takes. Its SQL reads the relations of the
// statement's own scans, and gives the same values on every run.
struct KeyQuery {
  // SELECT value FROM from WHERE where.
  struct Part {
    std::string value;
    std::string from;
    Predicate where;  // It may have key tests.
  };

  std::string symbol;  // As in JoinComparison, with the key on the right.
  HiveType type;
  bool is_scalar = false;  // It stands for a subquery that gives one value.
  std::vector<Part> parts;
};

struct RuntimePruning {
  // As QueryScan's partition_predicate and row_predicate, with their key tests. Each knows nothing
  // unless it has one.
  Predicate partitions;
  Predicate rows;
  // For min() or max() of a partition column: what follows ORDER BY, under positional names. Only
  // the first partition that has a row matters.
  std::string first_partition_by;
};

}  // namespace forage::hiveql
