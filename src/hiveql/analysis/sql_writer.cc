#include "hiveql/analysis/sql_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/first_rows.h"
#include "hiveql/analysis/pruning.h"
#include "hiveql/functions/narrow.h"

namespace forage::hiveql {
namespace {

std::string SelectFrom(const std::vector<std::string>& items, std::string_view from) {
  return fmt::format("SELECT {} FROM {}", items.empty() ? "1" : Join(items, ", "), from);
}

std::string Renamed(std::string_view sql, ColumnId column) {
  return fmt::format("{} AS {}", sql, ColumnSql(column));
}

std::string SharedName(std::size_t index) { return fmt::format("shared_{}", index); }

std::string_view JoinKeywords(JoinKind kind) {
  switch (kind) {
    case JoinKind::kLeft:
      return "LEFT JOIN";
    case JoinKind::kRight:
      return "RIGHT JOIN";
    case JoinKind::kFull:
      return "FULL JOIN";
    case JoinKind::kLeftSemi:
      return "SEMI JOIN";
    case JoinKind::kLeftAnti:
      return "ANTI JOIN";
    case JoinKind::kInner:
      break;
  }
  return "JOIN";
}

// Halves a long UNION or INTERSECT, since DuckDB's parser recurses along a chain.
std::string JoinSelects(std::span<const std::string> selects, const SetOperator& set_operator) {
  using enum SetOperator::Kind;
  if (selects.size() == 1) return selects.front();
  const auto kind = set_operator.kind;
  const std::size_t split = selects.size() / 2;
  return fmt::format("({}) {}{} ({})", JoinSelects(selects.first(split), set_operator),
                     kind == kUnion ? "UNION" : (kind == kExcept ? "EXCEPT" : "INTERSECT"),
                     set_operator.all ? " ALL" : "",
                     JoinSelects(selects.subspan(split), set_operator));
}

}  // namespace

std::size_t SqlWriter::Share(Plan plan) {
  shared_.push_back({.plan = std::move(plan)});
  return shared_.size() - 1;
}

std::string SqlWriter::Write(const Plan& plan, const std::vector<ColumnId>& columns,
                             const Predicate& above) {
  std::vector<std::string> items;
  items.reserve(columns.size());
  for (const ColumnId column : columns) {
    const std::string name = ColumnSql(column);
    items.push_back(fmt::format("{} AS {}",
                                narrow_columns_.contains(column) ? WidenedTime(name).sql : name,
                                PositionalName(items.size())));
  }
  return SelectFrom(items, WritePlan(plan, {ColumnSet(columns.begin(), columns.end()), above}));
}

std::string SqlWriter::WriteShared() {
  std::vector<std::string> definitions;
  for (std::size_t index = shared_.size(); index-- > 0;) {
    const auto& [plan, columns, uses] = shared_[index];
    if (uses.empty()) continue;
    std::vector<std::string> items;
    for (const ColumnId column : columns) items.push_back(ColumnSql(column));
    const std::string from = WritePlan(plan, {columns, PushIntoShared(uses)});
    definitions.push_back(fmt::format("{} AS ({})", SharedName(index), SelectFrom(items, from)));
  }
  std::ranges::reverse(definitions);
  return definitions.empty() ? "" : fmt::format("WITH {} ", Join(definitions, ", "));
}

std::string SqlWriter::WritePlan(const Plan& plan, Demand demand) {
  std::erase_if(demand.columns, [&](ColumnId column) { return !plan.columns.contains(column); });
  return std::visit([&](const auto& step) { return WriteStep(step, plan, demand); }, plan.step);
}

std::string SqlWriter::WriteStep(const ValuesStep& values, const Plan& /*plan*/,
                                 const Demand& /*demand*/) {
  if (values.columns.empty()) return "(SELECT 1)";
  std::vector<std::string> rows;
  rows.reserve(values.rows.size());
  for (const auto& row : values.rows) rows.push_back('(' + Join(row, ", ") + ')');
  return fmt::format("(VALUES {}) AS values_{}({})", Join(rows, ", "), values.columns.front(),
                     ColumnsSql(values.columns));
}

std::string SqlWriter::WriteStep(const ScanStep& scan, const Plan& /*plan*/, const Demand& demand) {
  const std::size_t column_count = scan.columns.size() - 2;
  const ColumnId file_name = scan.columns[column_count];
  const ColumnId row_position = scan.columns.back();
  QueryScan& noted = scans_.emplace_back(QueryScan{
      .table = scan.table,
      .relation = fmt::format("scan_{}", scans_.size()),
      .uses_file_name = demand.columns.contains(file_name),
      .uses_row_position = demand.columns.contains(row_position),
      .partition_predicate = PartitionPredicate(scan, demand.predicate),
      .row_predicate = RowPredicate(scan, demand.predicate),
      .sample = scan.sample,
  });
  std::vector<std::string> items;
  for (std::size_t i = 0; i < column_count; ++i) {
    if (!demand.columns.contains(scan.columns[i])) continue;
    noted.used_columns.push_back(i);
    taken_.narrow_timestamps |= narrow_columns_.contains(scan.columns[i]);
    items.push_back(Renamed(PositionalName(i), scan.columns[i]));
  }
  if (noted.uses_file_name) items.push_back(Renamed(kFileNameColumn, file_name));
  if (noted.uses_row_position) items.push_back(Renamed(kRowPositionColumn, row_position));
  return '(' + SelectFrom(items, noted.relation) + ')';
}

std::string SqlWriter::WriteStep(const SelectStep& select, const Plan& plan, const Demand& demand) {
  ColumnSet given = demand.columns;
  for (const SortColumn& key : select.order) given.insert(key.column);
  // An unnest() multiplies the rows even when nothing reads it.
  if (select.role == SelectStep::Role::kUnnest) given.insert(select.definitions.begin()->first);

  Demand below{.predicate = PushThroughSelect(select, demand.predicate)};
  std::vector<std::string> items;
  for (const ColumnId column : given) {
    const auto definition = select.definitions.find(column);
    const bool passed_on = definition == select.definitions.end();
    items.push_back(passed_on ? ColumnSql(column) : Renamed(definition->second.sql, column));
    AddColumnsOf(items.back(), below.columns);
  }
  if (select.role == SelectStep::Role::kGroup && items.empty()) items.emplace_back("count(*)");

  std::string clauses;
  if (!select.where.sql.empty()) clauses += " WHERE " + select.where.sql;
  if (!select.group_by.empty()) clauses += " GROUP BY " + select.group_by;
  AddColumnsOf(clauses, below.columns);
  std::string from = WritePlan(plan.inputs.front(), std::move(below));
  if (auto first = allowed_.first_rows ? AsFirstRows(plan, given, demand.predicate, column_types_)
                                       : std::nullopt) {
    taken_.first_rows = true;
    from = fmt::format("({}{} GROUP BY {})", SelectFrom(first->grouped_items, from), clauses,
                       first->group_by);
    items = std::move(first->items);
    clauses.clear();
  }
  if (!select.order.empty()) clauses += " ORDER BY " + OrderSql(select.order);
  if (select.limit) clauses += fmt::format(" LIMIT {}", *select.limit);
  if (select.offset > 0) clauses += fmt::format(" OFFSET {}", select.offset);
  return '(' + SelectFrom(items, from) + clauses + ')';
}

std::string SqlWriter::WriteStep(const JoinStep& join, const Plan& plan, const Demand& demand) {
  ColumnSet columns = demand.columns;
  AddColumnsOf(join.on.sql, columns);
  const auto write_input = [&](std::size_t input) {
    return WritePlan(plan.inputs[input],
                     {columns, PushThroughJoin(plan, input, demand.predicate, column_types_)});
  };
  const std::string left = write_input(0);
  const std::string right = write_input(1);
  if (join.kind == JoinKind::kInner && join.on.sql.empty()) {
    return fmt::format("({} CROSS JOIN {})", left, right);
  }
  return fmt::format("({} {} {} ON {})", left, JoinKeywords(join.kind), right,
                     join.on.sql.empty() ? "TRUE" : join.on.sql);
}

std::string SqlWriter::WriteStep(const SetStep& set, const Plan& plan, const Demand& demand) {
  const bool compares_rows =
      set.set_operator.kind != SetOperator::Kind::kUnion || !set.set_operator.all;
  std::map<ColumnId, std::size_t> positions;
  for (std::size_t i = 0; i < set.columns.size(); ++i) {
    if (compares_rows || demand.columns.contains(set.columns[i])) positions[set.columns[i]] = i;
  }

  std::vector<std::string> selects;
  for (std::size_t input = 0; input < plan.inputs.size(); ++input) {
    const std::vector<ColumnId>& sources = set.input_columns[input];
    std::vector<ColumnId> kept;
    kept.reserve(positions.size());
    for (const auto& [column, position] : positions) kept.push_back(sources[position]);
    const auto to_source = [&](ColumnId column) {
      const auto found = positions.find(column);
      return found == positions.end() ? std::nullopt
                                      : std::optional(ColumnSql(sources[found->second]));
    };
    selects.push_back(Write(plan.inputs[input], kept, demand.predicate.WithColumns(to_source)));
  }

  std::vector<std::string> items;
  items.reserve(positions.size());
  for (const auto& [column, position] : positions) {
    items.push_back(Renamed(PositionalName(items.size()), column));
  }
  return '(' + SelectFrom(items, '(' + JoinSelects(selects, set.set_operator) + ')') + ')';
}

std::string SqlWriter::WriteStep(const SharedStep& use, const Plan& /*plan*/,
                                 const Demand& demand) {
  SharedPlan& shared = shared_[use.index];
  shared.uses.push_back(demand.predicate.WithColumns([&](ColumnId column) {
    const auto source = use.sources.find(column);
    return source == use.sources.end() ? std::nullopt : std::optional(ColumnSql(source->second));
  }));
  std::vector<std::string> items;
  for (const ColumnId column : demand.columns) {
    shared.columns.insert(use.sources.at(column));
    items.push_back(Renamed(ColumnSql(use.sources.at(column)), column));
  }
  return '(' + SelectFrom(items, SharedName(use.index)) + ')';
}

}  // namespace forage::hiveql
