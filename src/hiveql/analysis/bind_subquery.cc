#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "hiveql/analysis/binder.h"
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

Typed HasRows(Analysis& analysis, const Plan& plan) {
  return SubqueryTest(fmt::format("(EXISTS ({}))", analysis.writer().Write(plan, {})));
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
                      Relation relation) {
  const Typed selected = analysis.Value(relation.columns.front().id);
  const HiveType type = ComparedType(sought, selected);
  const auto convert = symbol.empty() ? ConvertForIn : Convert;
  Definitions conversion;
  const ColumnId compared = analysis.ColumnFor(convert(selected, type), conversion);
  AddColumns(relation.plan, std::move(conversion));
  return SubqueryTest(fmt::format("({} {} ({}))", convert(sought, type).sql,
                                  symbol.empty() ? "IN" : fmt::format("{} ANY", symbol),
                                  analysis.writer().Write(relation.plan, {compared})));
}

// DuckDB's own IN of several columns takes no correlated subquery, and is inexact about NULLs.
Typed RowIn(Analysis& analysis, const std::vector<Typed>& sought, const Relation& relation,
            bool null_means_false) {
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
    equal.push_back(
        BinaryOperator("=", ConvertForIn(sought[i], type), ConvertForIn(selected, type)));
    may_be_equal.push_back(SubqueryTest(fmt::format("({} IS NOT FALSE)", equal.back().sql)));
    sought_is_null.push_back(IsNull(sought[i]));
    selected_is_null.push_back(IsNull(selected));
  }
  const auto has_row = [&](const std::vector<Typed>& tests) {
    Plan plan = relation.plan;
    AddFilter(plan, {.sql = And(tests).sql});
    return HasRows(analysis, plan);
  };
  Typed matches = has_row(equal);
  if (null_means_false) return matches;
  // Only the rows with a NULL are compared with all the others.
  const Typed may_match = Or({has_row({Or(sought_is_null), And(may_be_equal)}),
                              has_row({Or(selected_is_null), And(may_be_equal)})});
  return Or({matches, And({may_match, NullLiteral()})});
}

}  // namespace

Typed Binder::BindSubquery(const Expression& expression, bool null_means_false) {
  Typed value = BindSubqueryInPlace(expression, null_means_false);
  if (!clause_.subqueries) return value;
  return analysis_.Value(analysis_.ColumnFor(std::move(value), *clause_.subqueries));
}

Typed Binder::BindSubqueryInPlace(const Expression& expression, bool null_means_false) {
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
  if (expression.kind == ExpressionKind::kExists) return HasRows(analysis_, relation.plan);

  const std::size_t width = relation.columns.size();
  if (seeks_row && width > 1) {
    const std::vector<Typed> row = BindArguments(*sought);
    if (row.size() == width) return RowIn(analysis_, row, relation, null_means_false);
    throw Error({.cause = fmt::format("this subquery must have {}, but has {}",
                                      Counted(std::ssize(row), "column"), width)});
  }
  if (width != 1) {
    throw Error({.cause = fmt::format("this subquery must have one column, but has {}", width)});
  }
  if (sought != nullptr) {
    return ComparedWithAny(analysis_, Bind(*sought), expression.text, std::move(relation));
  }
  // Pruning drops this one anyway, for naming a column of its own.
  return {'(' + analysis_.writer().Write(relation.plan, relation.ColumnIds()) + ')',
          analysis_.Value(relation.columns.front().id).type};
}

}  // namespace forage::hiveql
