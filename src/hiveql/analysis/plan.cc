#include "hiveql/analysis/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace forage::hiveql {
namespace {

void AddInput(Plan& plan, Plan input) {
  plan.depth = std::max(plan.depth, input.depth + 1);
  plan.has_aggregates |= input.has_aggregates;
  plan.inputs.push_back(std::move(input));
}

SelectStep& PushSelect(Plan& plan) {
  Plan select{.step = SelectStep(), .columns = plan.columns};
  AddInput(select, std::move(plan));
  plan = std::move(select);
  return std::get<SelectStep>(plan.step);
}

// The SELECT on top of the plan, if it does not sort or limit.
SelectStep* UnsortedSelect(Plan& plan) {
  auto* select = std::get_if<SelectStep>(&plan.step);
  return select && select->order.empty() && !select->limit ? select : nullptr;
}

SelectStep& Define(Plan& plan, SelectStep::Role role, Definitions definitions) {
  SelectStep* top = UnsortedSelect(plan);
  const bool only_filters = top && top->role == SelectStep::Role::kRow && top->definitions.empty();
  SelectStep& select = only_filters ? *top : PushSelect(plan);
  for (const auto& [column, value] : definitions) plan.columns.insert(column);
  select.role = role;
  select.definitions = std::move(definitions);
  return select;
}

}  // namespace

std::string SortKeySql(std::string_view key_sql, bool descending, bool nulls_first) {
  return fmt::format("{} {} NULLS {}", key_sql, descending ? "DESC" : "ASC",
                     nulls_first ? "FIRST" : "LAST");
}

std::string OrderSql(const std::vector<SortColumn>& order) {
  std::vector<std::string> keys;
  keys.reserve(order.size());
  for (const SortColumn& key : order) {
    keys.push_back(SortKeySql(ColumnSql(key.column), key.descending, key.nulls_first));
  }
  return Join(keys, ", ");
}

void AddFilter(Plan& plan, BoundCondition where) { PushSelect(plan).where = std::move(where); }

void AddColumns(Plan& plan, Definitions definitions) {
  if (!definitions.empty()) Define(plan, SelectStep::Role::kRow, std::move(definitions));
}

void AddWindows(Plan& plan, Definitions definitions, ColumnSet partition_columns,
                std::map<ColumnId, WindowKeys> row_numbers) {
  if (definitions.empty()) return;
  SelectStep& select = Define(plan, SelectStep::Role::kWindow, std::move(definitions));
  select.separating_columns = std::move(partition_columns);
  select.row_numbers = std::move(row_numbers);
}

void AddUnnest(Plan& plan, ColumnId element, const Typed& list) {
  Define(plan, SelectStep::Role::kUnnest,
         {{element, {.sql = fmt::format("unnest({})", list.sql)}}});
}

void AddGrouping(Plan& plan, const std::vector<ColumnId>& keys, std::string sets,
                 Definitions aggregates) {
  SelectStep& select = Define(plan, SelectStep::Role::kGroup, std::move(aggregates));
  plan.columns = ColumnSet(keys.begin(), keys.end());
  plan.has_aggregates |= !select.definitions.empty();
  if (sets.empty()) select.separating_columns = plan.columns;
  select.group_by = sets.empty() ? ColumnsSql(keys) : std::move(sets);
  for (const auto& [column, value] : select.definitions) plan.columns.insert(column);
}

void AddOrderAndLimit(Plan& plan, std::vector<SortColumn> order, std::optional<std::int64_t> limit,
                      std::int64_t offset) {
  if (order.empty() && !limit) return;
  SelectStep* top = UnsortedSelect(plan);
  SelectStep& select = top ? *top : PushSelect(plan);
  select.order = std::move(order);
  select.limit = limit;
  select.offset = offset;
}

void AddJoin(Plan& plan, Plan right, JoinStep join) {
  Plan joined{.columns = plan.columns};
  if (join.kind != JoinKind::kLeftSemi && join.kind != JoinKind::kLeftAnti) {
    joined.columns.insert(right.columns.begin(), right.columns.end());
  }
  joined.step = std::move(join);
  AddInput(joined, std::move(plan));
  AddInput(joined, std::move(right));
  plan = std::move(joined);
}

Plan Combine(std::vector<Plan> inputs, SetStep set) {
  Plan combined{.columns = ColumnSet(set.columns.begin(), set.columns.end())};
  combined.step = std::move(set);
  for (Plan& input : inputs) AddInput(combined, std::move(input));
  return combined;
}

}  // namespace forage::hiveql
