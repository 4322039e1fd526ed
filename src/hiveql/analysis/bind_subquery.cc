#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/comparisons.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"

namespace forage::hiveql {
namespace {

// DuckDB's time to plan them doubles with each level.
constexpr int kSubqueryDepthMax = 16;
// The subquery of (a, b) IN is written up to three times, so it counts as several levels.
constexpr int kRowSubqueryDepth = 4;

// It counts as not deterministic, since pruning cannot run it.
Typed SubqueryTest(std::string sql) {
  return {.sql = std::move(sql), .type = {.kind = TypeKind::kBoolean}, .deterministic = false};
}

Typed HasRows(Analysis& analysis, Plan plan) {
  return SubqueryTest(
      fmt::format("(EXISTS {})", analysis.writer().WriteSubquery(std::move(plan), {})));
}

// A test that some row of a subquery passes. No scan can compute it, as it names their columns.
Predicate TestOfSomeRow(std::string_view symbol, const Typed& sought, const Typed& selected) {
  Predicate test = Predicate::Test(fmt::format("({} {} {})", sought.sql, symbol, selected.sql));
  test.join = JoinComparisonOf(symbol, sought, selected);
  return test.join ? test : Predicate();
}

// The comparisons that some row passes if the plan has one.
Predicate ComparisonsOfSomeRow(const Plan& plan) {
  const auto* select = std::get_if<SelectStep>(&plan.step);
  if (select == nullptr || select->role != SelectStep::Role::kRow) return {};
  const auto if_join = [](const Predicate& test) { return test.join ? test : Predicate(); };
  return Predicate::All(
      {select->where.predicate.WithTests(if_join), ComparisonsOfSomeRow(plan.inputs.front())});
}

HiveType ComparedType(const Typed& sought, const Typed& selected) {
  if (const auto type = CommonTypeForComparison(sought.type, selected.type)) return *type;
  throw Error({.cause = fmt::format("IN cannot compare {} with {}", sought.type.ToString(),
                                    selected.type.ToString())});
}

// Hive's NOT IN looks for NULLs before it converts. So text that spells no number or time becomes
// a value that equals nothing, where a NULL would make NOT IN drop every row.
Typed ConvertForIn(const Typed& value, const HiveType& type) {
  if (!value.type.IsText() || type.IsText()) return Convert(value, type);
  const char* unmatched = "'-1.2345678987654321e308'::DOUBLE";
  if (type.kind == TypeKind::kDate) unmatched = "'infinity'::DATE";
  if (type.kind == TypeKind::kTimestamp) unmatched = "'1e36'::HUGEINT";
  return WithValueBound(value, 2, [&](const Typed& text) {
    return Composed(fmt::format("coalesce({}, CASE WHEN {} IS NOT NULL THEN {} END)",
                                Convert(text, type).sql, text.sql, unmatched),
                    type, {text});
  });
}

// `symbol` is empty for IN, or else the comparison before ANY.
Typed ComparedWithAny(Analysis& analysis, const Typed& sought, std::string_view symbol,
                      Relation relation, Predicate* implied) {
  const Typed selected = analysis.Value(relation.columns.front().id);
  const HiveType type = ComparedType(sought, selected);
  const auto convert = symbol.empty() ? ConvertForIn : Convert;
  Definitions conversion;
  const ColumnId compared = analysis.ColumnFor(convert(selected, type), conversion);
  AddColumns(relation.plan, std::move(conversion));
  const Typed converted = convert(sought, type);
  if (implied != nullptr)
    *implied = TestOfSomeRow(symbol.empty() ? "=" : symbol, converted, analysis.Value(compared));
  return SubqueryTest(fmt::format(
      "({} {} {})", converted.sql, symbol.empty() ? "IN" : fmt::format("{} ANY", symbol),
      analysis.writer().WriteSubquery(std::move(relation.plan), {compared})));
}

// DuckDB's own IN of several columns takes no correlated subquery, and is inexact about NULLs.
Typed RowIn(Analysis& analysis, const std::vector<Typed>& sought, const Relation& relation,
            Predicate* implied) {
  std::vector<Typed> equal;
  std::vector<Typed> may_be_equal;
  std::vector<Typed> sought_is_null;
  std::vector<Typed> selected_is_null;
  for (std::size_t i = 0; i < sought.size(); ++i) {
    if (!sought[i].deterministic) {
      throw Error({.cause = "the values before this IN cannot be random, nor hold IN or EXISTS",
                   .fix = "compute them in a subquery"});
    }
    const Typed selected = analysis.Value(relation.columns[i].id);
    const HiveType type = ComparedType(sought[i], selected);
    const Typed left = ConvertForIn(sought[i], type);
    const Typed right = ConvertForIn(selected, type);
    equal.push_back(BinaryOperator("=", left, right));
    if (implied != nullptr) *implied = Predicate::All({*implied, TestOfSomeRow("=", left, right)});
    may_be_equal.push_back(SubqueryTest(fmt::format("({} IS NOT FALSE)", equal.back().sql)));
    sought_is_null.push_back(IsNull(sought[i]));
    selected_is_null.push_back(IsNull(selected));
  }
  const auto has_row = [&](const std::vector<Typed>& tests) {
    Plan plan = relation.plan;
    AddFilter(plan, {.sql = And(tests).sql});
    return HasRows(analysis, std::move(plan));
  };
  Typed matches = has_row(equal);
  if (implied != nullptr) return matches;
  // Only the rows with a NULL are compared with all the others.
  const Typed may_match = Or({has_row({Or(sought_is_null), And(may_be_equal)}),
                              has_row({Or(selected_is_null), And(may_be_equal)})});
  return Or({matches, And({may_match, NullLiteral()})});
}

}  // namespace

Typed Binder::BindSubquery(const Expression& expression, Predicate* implied) {
  Typed value = BindSubqueryInPlace(expression, implied);
  if (!clause_.subqueries) return value;
  return analysis_.Value(analysis_.ColumnFor(std::move(value), *clause_.subqueries));
}

Typed Binder::BindSubqueryInPlace(const Expression& expression, Predicate* implied) {
  if (!analysis_.resolver()) throw Error({.cause = "a subquery is not allowed here"});
  const Expression* sought = expression.operands.empty() ? nullptr : &expression.operands.front();
  const bool seeks_row = sought != nullptr && expression.text.empty() &&
                         sought->kind == ExpressionKind::kCall && sought->text == "struct";
  Surroundings inner = surroundings_;
  inner.outer = this;
  inner.subquery_depth += seeks_row ? kRowSubqueryDepth : 1;
  if (inner.subquery_depth > kSubqueryDepthMax) {
    throw Error({.cause = fmt::format("subqueries in expressions are nested more than {} deep",
                                      kSubqueryDepthMax),
                 .fix = "move the inner ones to a WITH clause"});
  }
  Relation relation = AnalyzeQuery(analysis_, *expression.query, inner);
  if (expression.kind == ExpressionKind::kExists) {
    if (implied != nullptr) *implied = ComparisonsOfSomeRow(relation.plan);
    return HasRows(analysis_, std::move(relation.plan));
  }

  const std::size_t width = relation.columns.size();
  if (seeks_row && width > 1) {
    const std::vector<Typed> row = BindArguments(*sought);
    if (row.size() == width) return RowIn(analysis_, row, relation, implied);
    throw Error({.cause = fmt::format("this subquery must have {}, but has {}",
                                      Counted(std::ssize(row), "column"), width)});
  }
  if (width != 1) {
    throw Error({.cause = fmt::format("this subquery must have one column, but has {}", width)});
  }
  if (sought != nullptr) {
    return ComparedWithAny(analysis_, Bind(*sought), expression.text, std::move(relation), implied);
  }
  // Pruning drops this one anyway, for naming a column of its own.
  const ColumnId column = relation.columns.front().id;
  return {analysis_.writer().WriteScalarSubquery(std::move(relation.plan), column),
          analysis_.Value(column).type};
}

}  // namespace forage::hiveql
