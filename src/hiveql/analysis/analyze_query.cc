#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/casts.h"
#include "hiveql/analysis/stages.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/literals.h"

namespace forage::hiveql {
namespace {

void ConvertToTarget(Analysis& analysis, Relation& relation, const Schema& target,
                     const Position& position) {
  CheckColumnCount(target, relation.columns.size(), position);
  Definitions casts;
  for (std::size_t i = 0; i < target.size(); ++i) {
    const Typed cast =
        CastToColumn(analysis, analysis.Value(relation.columns[i].id), target[i], position);
    relation.columns[i] = {.name = target[i].name, .id = analysis.ColumnFor(cast, casts)};
  }
  AddColumns(relation.plan, std::move(casts));
}

HiveType Widened(const HiveType& so_far, const HiveType& next, std::size_t column,
                 const Position& position) {
  if (const auto common = CommonType(so_far, next)) return *common;
  throw ErrorAt(position,
                fmt::format("column {} is {} here, but {} before", column + 1, next.ToString(),
                            so_far.ToString()),
                "cast one to the other's type");
}

// Hive passes INSERT's VALUES through a text file, so 1.10 reaches a string column as "1.10", and
// 300 reaches a tinyint as NULL.
std::optional<Typed> NumberAsWritten(const Expression& cell, const HiveType& target) {
  const bool negative = cell.kind == ExpressionKind::kUnary && cell.text == "-";
  const Expression& number = negative ? cell.operands.front() : cell;
  const std::string_view plain = target.IsInteger() ? "0123456789." : "0123456789.eE+-";
  if (number.kind != ExpressionKind::kNumber || target.kind == TypeKind::kBoolean ||
      number.text.find_first_not_of(plain) != std::string::npos) {
    return std::nullopt;
  }
  return StringLiteral((negative ? "-" : "") + number.text);
}

// Adds one column of VALUES to `step`, and gives its type.
HiveType AddValuesColumn(Analysis& analysis, Binder& binder, const Query& query, std::size_t column,
                         const Column* target, ValuesStep& step) {
  std::vector<Typed> cells;
  HiveType type;
  bool is_mixed = false;
  for (const std::vector<Expression>& row : query.values) {
    auto written = target ? NumberAsWritten(row[column], target->type) : std::nullopt;
    const Typed& cell =
        cells.emplace_back(written ? std::move(*written) : binder.Bind(row[column]));
    if (cell.type.kind == TypeKind::kVoid || cell.type == type) continue;
    is_mixed |= type.kind != TypeKind::kVoid;
    type = target ? cell.type : Widened(type, cell.type, column, row[column].position);
  }
  // Cells of one type are left for a single cast of the whole column.
  if (target && is_mixed) type = target->type;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const Typed cell = target && is_mixed ? CastToColumn(analysis, cells[row], *target,
                                                         query.values[row][column].position)
                                          : Convert(cells[row], type);
    step.rows[row].emplace_back(row == 0 ? cell.sql : UntypedSql(cell.sql));
    step.is_constant &= cell.deterministic && MentionedColumns(cell.sql).empty();
  }
  return type;
}

Relation AnalyzeValues(Analysis& analysis, const Query& query, const Surroundings& surroundings,
                       const Schema* target) {
  const std::size_t width = query.values.front().size();
  for (const std::vector<Expression>& row : query.values) {
    if (target) CheckColumnCount(*target, row.size(), row.front().position);
    if (row.size() == width) continue;
    throw ErrorAt(row.front().position, fmt::format("this row has {}, but the first has {}",
                                                    Counted(std::ssize(row), "value"), width));
  }
  const Scope no_columns({});
  Binder binder(analysis, surroundings, {.name = "VALUES", .scope = &no_columns});
  Relation relation;
  ValuesStep step;
  step.rows.resize(query.values.size());
  for (std::size_t i = 0; i < width; ++i) {
    const ColumnId column = analysis.NewColumn(
        AddValuesColumn(analysis, binder, query, i, target ? &(*target)[i] : nullptr, step));
    step.columns.push_back(column);
    relation.plan.columns.insert(column);
    relation.columns.push_back({.name = fmt::format("col{}", i + 1), .id = column});
  }
  relation.plan.step = std::move(step);
  return relation;
}

// Applies one operator to `first` and all of `others`.
Relation CombineQueries(Analysis& analysis, Relation first, std::span<const Query> others,
                        SetOperator set_operator, const Surroundings& surroundings) {
  Schema columns;
  columns.reserve(first.columns.size());
  for (const NamedColumn& column : first.columns)
    columns.push_back({column.name, analysis.Value(column.id).type});
  std::vector<Relation> operands;
  operands.push_back(std::move(first));
  for (const Query& query : others) {
    operands.push_back(AnalyzeQuery(analysis, query, surroundings));
    WidenForUnion(analysis, columns, operands.back(), query.position);
  }
  return CombineRelations(analysis, std::move(operands), columns, set_operator);
}

Relation AnalyzeSetOperations(Analysis& analysis, const Query& query,
                              const Surroundings& surroundings) {
  Relation relation = AnalyzeQuery(analysis, query.operands.front(), surroundings);
  for (std::size_t begin = 0, end = 0; begin < query.operators.size(); begin = end) {
    const SetOperator& set_operator = query.operators[begin];
    // A run of one operator is one step, but a chain of EXCEPTs nests.
    do {
      ++end;
    } while (end < query.operators.size() && query.operators[end] == set_operator &&
             set_operator.kind != SetOperator::Kind::kExcept);
    const auto others = std::span(query.operands).subspan(begin + 1, end - begin);
    relation = CombineQueries(analysis, std::move(relation), others, set_operator, surroundings);
    CheckDepth(relation.plan, others.front().position);
  }
  SortAndLimit(analysis, relation, query, surroundings);
  return relation;
}

Relation AnalyzeQueryBody(Analysis& analysis, const Query& query, const Surroundings& surroundings,
                          const Schema* target) {
  if (analysis.has_scripts() && !query.distribute_by.empty() && target == nullptr)
    return AnalyzeQueryBody(analysis, WithDistributionSorted(query), surroundings, target);
  if (query.select && query.select->transform)
    return AnalyzeTransform(analysis, query, surroundings);
  if (query.select) return AnalyzeSelect(analysis, query, surroundings);
  if (query.operands.empty()) return AnalyzeValues(analysis, query, surroundings, target);
  return AnalyzeSetOperations(analysis, query, surroundings);
}

}  // namespace

Query WithDistributionSorted(Query query) {
  for (Expression& key : std::exchange(query.distribute_by, {})) {
    if (!AsItemNumber(key)) query.order_by.push_back({std::move(key)});
  }
  return query;
}

Relation NamedRelation(Analysis& analysis, std::string from, const Schema& columns) {
  Relation relation;
  for (const Column& column : columns) {
    relation.columns.push_back({.name = column.name, .id = analysis.NewColumn(column.type)});
    relation.plan.columns.insert(relation.columns.back().id);
  }
  relation.plan.step = NamedStep{std::move(from), relation.ColumnIds()};
  return relation;
}

void SortAndLimit(Analysis& analysis, Relation& relation, const Query& query,
                  const Surroundings& surroundings) {
  const Scope scope(relation.columns);
  Binder binder(analysis, surroundings, {.name = "ORDER BY", .scope = &scope});
  Definitions keys;
  const std::vector<SortColumn> order = BindOrder(analysis, binder, query, relation.columns, keys);
  AddColumns(relation.plan, std::move(keys));
  AddOrderAndLimit(relation.plan, order, query.limit, query.offset);
  if (!order.empty()) relation.order = order;
}

void WidenForUnion(Analysis& analysis, Schema& columns, const Relation& operand,
                   const Position& position) {
  if (operand.columns.size() != columns.size()) {
    throw ErrorAt(position,
                  fmt::format("this query has {}, but the one before has {}",
                              Counted(std::ssize(operand.columns), "column"), columns.size()));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const HiveType type = analysis.Value(operand.columns[i].id).type;
    columns[i].type = Widened(columns[i].type, type, i, position);
  }
}

std::vector<ColumnId> ConvertColumns(Analysis& analysis, Relation& relation,
                                     const Schema& columns) {
  Definitions conversions;
  std::vector<ColumnId> converted;
  converted.reserve(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Typed value = Convert(analysis.Value(relation.columns[i].id), columns[i].type);
    converted.push_back(analysis.ColumnFor(value, conversions));
  }
  AddColumns(relation.plan, std::move(conversions));
  return converted;
}

Relation CombineRelations(Analysis& analysis, std::vector<Relation> operands, const Schema& columns,
                          SetOperator set_operator) {
  Relation result{.columns = operands.front().columns};
  SetStep step{.set_operator = set_operator};
  std::vector<Plan> inputs;
  for (Relation& operand : operands) {
    step.input_columns.push_back(ConvertColumns(analysis, operand, columns));
    inputs.push_back(std::move(operand.plan));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::vector<ColumnId> sources;
    sources.reserve(operands.size());
    for (const auto& converted : step.input_columns) sources.push_back(converted[i]);
    result.columns[i].id = analysis.NewColumn(columns[i].type, sources);
  }
  step.columns = result.ColumnIds();
  result.plan = Combine(std::move(inputs), std::move(step));
  NameColumns(result.columns, "_u1", {}, {});  // Hive's own alias.
  return result;
}

void CheckColumnCount(const Schema& target, std::size_t count, const Position& position) {
  if (count == target.size()) return;
  throw ErrorAt(position,
                fmt::format("the target takes {}, but this gives {}",
                            Counted(std::ssize(target), "column"), count),
                "give one value for each of " + Printable(Join(ColumnNames(target), ", ")));
}

Typed CastToColumn(Analysis& analysis, const Typed& value, const Column& column,
                   const Position& position) {
  try {
    return CastInSession(analysis.resolver(), value, column.type);
  } catch (const Error& error) {
    throw ErrorAt(position, fmt::format("column {}: {}", Quoted(column.name), error.text().cause),
                  error.text().fix);
  }
}

CommonTables CommonTablesOf(const std::vector<CommonTable>& with, CommonTables* enclosing) {
  CommonTables tables{.enclosing = enclosing};
  for (const CommonTable& table : with) {
    if (!tables.entries.try_emplace(table.name, &table).second) {
      throw ErrorAt(table.position, "two WITH queries are named " + Quoted(table.name));
    }
  }
  return tables;
}

Relation AnalyzeQuery(Analysis& analysis, const Query& query, Surroundings surroundings,
                      const Schema* target) {
  const Analysis::Descent descent(analysis, Analysis::Descent::Into::kQuery, query.position);
  CommonTables common_tables = CommonTablesOf(query.with, surroundings.common_tables);
  surroundings.common_tables = &common_tables;

  Relation relation = AnalyzeQueryBody(analysis, query, surroundings, target);
  if (target) ConvertToTarget(analysis, relation, *target, query.position);
  CheckDepth(relation.plan, query.position);
  return relation;
}

}  // namespace forage::hiveql
