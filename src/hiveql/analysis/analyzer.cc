#include "hiveql/analysis/analyzer.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/quoting.h"
#include "base/text.h"
#include "hiveql/functions/narrow.h"
#include "hiveql/syntax/cursor.h"

namespace forage::hiveql {
namespace {

constexpr std::size_t kPlanColumnsMax = 1'000'000;
constexpr std::size_t kSpelledOutSizeMax = 500;
constexpr int kSpelledOutDepthMax = 12;

}  // namespace

std::vector<ColumnId> Relation::ColumnIds() const {
  std::vector<ColumnId> ids;
  ids.reserve(columns.size());
  for (const NamedColumn& column : columns) ids.push_back(column.id);
  return ids;
}

ColumnId Analysis::NewColumn(HiveType type, const std::vector<ColumnId>& sources) {
  if (column_types_.size() >= kPlanColumnsMax) {
    throw Error({.cause = fmt::format("the query's tables and steps have over {} columns in all",
                                      WithThousands(kPlanColumnsMax)),
                 .fix = "split the statement into steps"});
  }
  std::size_t size = 1;
  int depth = 0;
  for (const ColumnId source : sources) {
    size = std::max(size, spelled_out_sizes_[source]);
    depth = std::max(depth, spelled_out_depths_[source]);
    if (nulled_partition_columns_.contains(source))
      nulled_partition_columns_.insert(column_types_.size());
  }
  spelled_out_sizes_.push_back(size);
  spelled_out_depths_.push_back(depth);
  column_types_.push_back(std::move(type));
  return column_types_.size() - 1;
}

Typed Analysis::Value(ColumnId column) const {
  if (IsNarrow(column)) return WidenedTime(ColumnSql(column));
  return {ColumnSql(column), column_types_[column]};
}

ColumnId Analysis::ColumnFor(Typed value, Definitions& definitions) {
  const auto narrow = AsNarrow(value);
  if (narrow) value.sql = *narrow;
  const auto existing = AsColumn(value.sql);
  if (existing && column_types_[*existing] == value.type) return *existing;
  const ColumnId column = NewColumn(value.type);
  if (narrow) MarkNarrow(column);
  std::size_t size = 0;
  int depth = 1;
  for (const ColumnId used : MentionedColumns(value.sql)) {
    size += spelled_out_sizes_[used];
    depth = std::max(depth, spelled_out_depths_[used] + 1);
  }
  if (size <= kSpelledOutSizeMax && depth <= kSpelledOutDepthMax) {
    spelled_out_depths_[column] = depth;
    spelled_out_sizes_[column] = std::max<std::size_t>(size, 1);
  } else {
    // To move a filter down, DuckDB copies definitions into it, which can multiply it at each
    // subquery, and repeats a whole chain of them for each filter. It leaves a random definition
    // where it is.
    value.sql = fmt::format("(CASE WHEN random() < 2 THEN {} END)", value.sql);
    value.deterministic = false;
  }
  definitions.emplace(column, std::move(value));
  return column;
}

Analysis::Descent::Descent(Analysis& analysis, Into into, const Position& position)
    : depth_(into == Into::kQuery ? analysis.query_depth_ : analysis.expression_depth_) {
  const int most = into == Into::kQuery ? kNestingMax : kExpressionHeightMax;
  if (depth_ >= most) {
    throw ErrorAt(
        position,
        fmt::format("with views and WITH queries, this is nested more than {} deep", most),
        "split the statement into steps");
  }
  ++depth_;
}

void NameColumns(std::vector<NamedColumn>& columns, const std::string& alias,
                 const std::vector<std::string>& names, const Position& position) {
  if (!names.empty() && names.size() != columns.size()) {
    throw ErrorAt(position, fmt::format("{} given for {}", Counted(std::ssize(names), "name"),
                                        Counted(std::ssize(columns), "column")));
  }
  std::set<std::string> taken;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    NamedColumn& column = columns[i];
    column.qualifier = alias;
    if (!names.empty()) column = {alias, names[i], column.id};
    if (taken.insert(column.name).second) continue;
    if (!names.empty()) throw ErrorAt(position, "two columns are named " + Quoted(column.name));
    column.repeated_name = std::exchange(column.name, fmt::format("_col{}", i));
  }
}

void CheckDepth(const Plan& plan, const Position& position) {
  if (plan.depth <= kPlanDepthMax) return;
  throw ErrorAt(
      position,
      fmt::format("the query stacks more than {} joins, subqueries and other steps", kPlanDepthMax),
      "split the statement into steps");
}

}  // namespace forage::hiveql
