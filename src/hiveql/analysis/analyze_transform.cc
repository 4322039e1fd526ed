#include <algorithm>
#include <utility>

#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/stages.h"

namespace forage::hiveql {
namespace {

// DuckDB makes a join of a subquery, which may put sorted rows in another order.
bool HasSubqueryAboveSort(const Plan& plan) {
  const auto* select = std::get_if<SelectStep>(&plan.step);
  if (select == nullptr || !select->order.empty()) return false;
  const auto is_subquery = [](std::string_view sql) { return sql.find("SELECT ") != sql.npos; };
  return is_subquery(select->where.sql) ||
         std::ranges::any_of(select->definitions,
                             [&](const auto& each) { return is_subquery(each.second.sql); }) ||
         HasSubqueryAboveSort(plan.inputs.front());
}

}  // namespace

// The list, WHERE and GROUP BY make the script's input. The sort and LIMIT act on its output.
Relation AnalyzeTransform(Analysis& analysis, const Query& query,
                          const Surroundings& surroundings) {
  Query before{.position = query.position, .end_offset = query.end_offset, .select = query.select};
  QueryStage stage{.script = std::exchange(before.select->transform, nullptr)};
  // A script runs once, and not for each row of an outer query, whose columns it cannot see.
  Relation input =
      AnalyzeSelect(analysis, before, {surroundings.database, surroundings.common_tables});
  if (HasSubqueryAboveSort(input.plan)) AddOrderAndLimit(input.plan, input.order, std::nullopt);
  CheckDepth(input.plan, query.position);
  for (const NamedColumn& column : input.columns)
    stage.input.push_back({PositionalName(stage.input.size()), analysis.Value(column.id).type});
  stage.input_sql = analysis.writer().Write(input.plan, input.ColumnIds());

  Schema columns = stage.script->columns;
  if (columns.empty()) columns = {{"key", {TypeKind::kString}}, {"value", {TypeKind::kString}}};
  for (const Column& column : columns)
    stage.output.push_back({PositionalName(stage.output.size()), column.type});
  Relation output = NamedRelation(analysis, analysis.writer().AddStage(std::move(stage)), columns);
  SortAndLimit(analysis, output, query, surroundings);
  return output;
}

}  // namespace forage::hiveql
