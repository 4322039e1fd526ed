#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "catalog/bucket_sample.h"
#include "catalog/table.h"
#include "hiveql/analysis/columns.h"
#include "hiveql/analysis/partition_grouping.h"
#include "hiveql/analysis/predicate.h"
#include "hiveql/functions/typed.h"
#include "hiveql/syntax/tree.h"

// A query with its names resolved and its expressions already in DuckDB's SQL.
namespace forage::hiveql {

struct BoundCondition {
  std::string sql;  // Empty for none.
  Predicate predicate;
  bool is_deterministic = false;  // False if that is not known.
};

struct SortColumn {
  ColumnId column = 0;
  bool descending = false;
  bool nulls_first = true;
};

// What follows ORDER BY.
std::string SortKeySql(std::string_view key_sql, bool descending, bool nulls_first);
std::string OrderSql(const std::vector<SortColumn>& order);

// Columns that a step computes.
using Definitions = std::map<ColumnId, Typed>;

struct WindowSortKey {
  std::string sql;
  bool descending = false;
  bool nulls_first = true;
};

// A window's PARTITION BY and ORDER BY.
struct WindowKeys {
  std::vector<std::string> partition;
  std::vector<WindowSortKey> order;
};

struct ScanStep {
  Table table;
  // The table's, the partition columns, the file's name, then the row's position.
  std::vector<ColumnId> columns;
  std::optional<BucketSample> sample;
};

// With no columns, the single row of a SELECT without FROM.
struct ValuesStep {
  std::vector<ColumnId> columns;
  std::vector<std::vector<std::string>> rows;
  bool is_constant = true;  // No value is random, or reads a column or a subquery.
};

// One SELECT over one input, whose columns it passes on unless it groups.
struct SelectStep {
  // What its definitions are computed from.
  enum class Role { kRow, kGroup, kWindow, kUnnest };

  Role role = Role::kRow;
  BoundCondition where;
  Definitions definitions;
  // Rows that differ in one of these never meet in a group or a window.
  ColumnSet separating_columns;
  std::map<ColumnId, WindowKeys> row_numbers;  // The definitions that are row_number().
  std::optional<PartitionGrouping> grouping;   // It may stand for all of a window's definitions.
  std::string group_by;
  std::vector<SortColumn> order;
  std::optional<std::int64_t> limit;
  std::int64_t offset = 0;
};

struct JoinStep {
  JoinKind kind = JoinKind::kInner;
  BoundCondition on;
};

// EXCEPT has two inputs; the others may have more.
struct SetStep {
  SetOperator set_operator;
  std::vector<ColumnId> columns;
  std::vector<std::vector<ColumnId>> input_columns;
};

// One use of a view or a WITH query, which is planned once however often it is used.
struct SharedStep {
  std::size_t index = 0;
  std::map<ColumnId, ColumnId> sources;  // From this use's columns to the shared plan's.
};

// Rows that SQL of its own gives, under positional names: a script's output, or a recursive query.
struct NamedStep {
  std::string from;
  std::vector<ColumnId> columns;
};

struct Plan {
  std::variant<ValuesStep, ScanStep, SelectStep, JoinStep, SetStep, SharedStep, NamedStep> step;
  std::vector<Plan> inputs;
  ColumnSet columns;
  int depth = 1;
  bool has_aggregates = false;  // In this step or one below it.
};

// Each of these puts a step on top of `plan`, or extends the SELECT that is there.
void AddFilter(Plan& plan, BoundCondition where);
void AddColumns(Plan& plan, Definitions definitions);
void AddWindows(Plan& plan, Definitions definitions, ColumnSet partition_columns,
                std::map<ColumnId, WindowKeys> row_numbers);
void AddUnnest(Plan& plan, ColumnId element, const Typed& list);
// `sets` is empty, or what follows GROUP BY in place of the keys.
void AddGrouping(Plan& plan, const std::vector<ColumnId>& keys, std::string sets,
                 Definitions aggregates);
void AddOrderAndLimit(Plan& plan, std::vector<SortColumn> order, std::optional<std::int64_t> limit,
                      std::int64_t offset = 0);
void AddJoin(Plan& plan, Plan right, JoinStep join);

Plan Combine(std::vector<Plan> inputs, SetStep set);

}  // namespace forage::hiveql
