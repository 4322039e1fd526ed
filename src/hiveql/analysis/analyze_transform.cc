#include <utility>

#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/stages.h"

namespace forage::hiveql {

// The list, WHERE and GROUP BY make the script's input. The sort and LIMIT act on its output.
Relation AnalyzeTransform(Analysis& analysis, const Query& query,
                          const Surroundings& surroundings) {
  Query before{.position = query.position, .end_offset = query.end_offset, .select = query.select};
  QueryStage stage{.script = std::exchange(before.select->transform, nullptr)};
  // A script runs once, and not for each row of an outer query, whose columns it cannot see.
  const Relation input =
      AnalyzeSelect(analysis, before, {surroundings.database, surroundings.common_tables});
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
