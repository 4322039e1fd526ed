#include "transfer/compact/chosen_partitions.h"

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "engine/engine.h"
#include "hiveql/syntax/parser.h"
#include "types/column_builder.h"
#include "types/column_view.h"
#include "types/value_parse.h"
#include "warehouse/partition_rows.h"

namespace forage {
namespace {

using ValueLists = std::vector<std::vector<std::string>>;

hiveql::TranslatedExpression PartitionCondition(const Table& table, const std::string& text) {
  const Schema& keys = table.partition_columns;
  if (keys.empty()) {
    throw Error({.cause = table.name.ToString() + " has no partitions", .fix = "leave it out"});
  }
  const hiveql::Expression expression = hiveql::ParseExpressionText({.text = text});
  const auto over_all = hiveql::TranslateExpression(expression, AllColumns(table));
  const auto& used = over_all.used_columns;
  if (over_all.type.kind != TypeKind::kBoolean ||
      (!used.empty() && used.front() < table.columns.size())) {
    throw Error({.cause = Quoted(text) + " is not a condition on partition columns alone",
                 .fix = "compare " + Join(ColumnNames(keys), " or ") + " with a value"});
  }
  return hiveql::TranslateExpression(expression, keys);
}

ValueLists Matching(const Settings& settings, const Table& table, const std::string& text,
                    const ValueLists& candidates) {
  const hiveql::TranslatedExpression condition = PartitionCondition(table, text);
  if (candidates.empty()) return {};
  BatchBuilder rows(table.partition_columns);
  for (const std::vector<std::string>& values : candidates) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      ColumnBuilder& column = rows.columns().at(i);
      if (!IsValidUtf8(values[i]) || !AppendParsed(values[i], column)) column.AppendNull();
    }
  }
  const Batch result = Calculator(settings, table.partition_columns, {condition})
                           .Compute(rows.Finish(std::ssize(candidates)));
  const ColumnView holds(condition.type, *result->column_data(0));
  ValueLists matching;
  for (std::int64_t row = 0; row < std::ssize(candidates); ++row) {
    if (!holds.IsNull(row) && holds.Boolean(row)) matching.push_back(candidates[row]);
  }
  return matching;
}

}  // namespace

std::vector<Partition> ChosenPartitions(Warehouse& warehouse, const Table& table,
                                        const CompactRequest& request) {
  Catalog& catalog = warehouse.catalog();
  ValueLists chosen =
      request.partitions ? *request.partitions : catalog.ListPartitionValues(table.name);
  try {
    if (!request.where.empty())
      chosen = Matching(warehouse.settings(), table, request.where, chosen);
  } catch (const Error& error) {
    error.ThrowAt("--where");
  }
  if (!table.partition_columns.empty()) return catalog.FindPartitions(table.name, chosen);
  return PartitionsOrWhole(warehouse, table);
}

}  // namespace forage
