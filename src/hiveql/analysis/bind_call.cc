#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/java_calls.h"
#include "hiveql/analysis/macro.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/functions.h"

namespace forage::hiveql {
namespace {

// An aggregate's SQL may repeat its first argument. That would draw a random value twice, and keep
// DuckDB from sharing the parts that the products in several sums have in common.
bool NeedsOwnColumn(const Expression& aggregate, const Typed& argument) {
  if (!argument.deterministic) return true;
  return argument.type.precision > kPlainSumPrecisionMax && !argument.constant &&
         !aggregate.distinct;
}

}  // namespace

std::optional<FunctionKind> FindCalledKind(Analysis& analysis, const Expression& call,
                                           const Macro* caller) {
  return Located(call.position, [&]() -> std::optional<FunctionKind> {
    if (FindCalledMacro(analysis, caller, call.text)) return FunctionKind::kScalar;
    if (const auto function = FindCalledJava(analysis, call)) return function->kind;
    return FindFunction(call.text);
  });
}

std::vector<Typed> Binder::BindArguments(const Expression& call) {
  std::vector<Typed> arguments;
  const auto kind = FindCalledKind(analysis_, call, clause_.macro);
  const bool is_scalar = kind == FunctionKind::kScalar;
  // As for count(*), a lone star gives a Java aggregate no arguments.
  const bool counts_rows =
      call.text == "count" || (kind == FunctionKind::kAggregate && FindCalledJava(analysis_, call));
  for (const Expression& operand : call.operands) {
    if (operand.kind != ExpressionKind::kStar) {
      arguments.push_back(Bind(operand));
    } else if (!counts_rows || !operand.text.empty() || call.distinct || call.operands.size() > 1) {
      for (const NamedColumn& column : clause_.scope->Expand(operand)) {
        if (is_scalar && column.is_partition) continue;
        arguments.push_back(BindColumn(column, operand.position));
      }
    }
  }
  if (call.text == "count" && call.operands.empty()) {
    throw Error({.cause = "count() needs an argument", .fix = "write count(*)"});
  }
  return arguments;
}

Typed Binder::BindCall(const Expression& call) {
  if (call.text == "grouping") return BindGroupingCall(call);
  if (auto parameter = FindLambdaParameter(call)) return *std::move(parameter);
  const auto kind = FindCalledKind(analysis_, call, clause_.macro);
  if (kind == FunctionKind::kTable) {
    throw Error({.cause = call.text + "() makes rows, so it must be alone in the select list",
                 .fix = "use LATERAL VIEW to put other columns beside it"});
  }
  if (kind == FunctionKind::kAggregate || kind == FunctionKind::kWindow) {
    if (call.window) return BindWindowCall(call);
    if (kind == FunctionKind::kAggregate) return BindAggregate(call);
    if (clause_.enclosing_window && (call.text == "lag" || call.text == "lead")) {
      return BindNestedOffset(call);
    }
    throw Error({.cause = call.text + "() needs an OVER clause"});
  }
  if (kind && (call.window || call.distinct)) {
    throw Error({.cause = fmt::format("{}() is not an aggregate, so it takes no {}", call.text,
                                      call.window ? "OVER" : "DISTINCT")});
  }
  if (const auto macro = FindCalledMacro(analysis_, clause_.macro, call.text)) {
    return CallMacro(analysis_, *macro, BindArguments(call));
  }
  if (!FindCalledJava(analysis_, call) && !IsReflection(call)) return BindBuiltinCall(call);
  return CallAnyScalar(analysis_, call, BindArguments(call),
                       /*is_sorted=*/clause_.row_order != nullptr);
}

Typed Binder::BindFilteredCall(const Expression& call, const Expression& filter) {
  if (FindCalledKind(analysis_, call, clause_.macro) != FunctionKind::kAggregate) {
    throw Error({.cause = call.text + "() is not an aggregate, so it takes no FILTER"});
  }
  return call.window ? BindWindowCall(call, &filter) : BindAggregate(call, &filter);
}

Typed Binder::BindAggregate(const Expression& call, const Expression* filter) {
  // An aggregate in a subquery's condition belongs to the nearest query that has been grouped.
  if (!clause_.grouping && (clause_.name == "WHERE" || clause_.name == "ON")) {
    for (Binder* outer = surroundings_.outer; outer; outer = outer->surroundings_.outer) {
      if (!outer->clause_.grouping) continue;
      Typed value = outer->BindAggregate(call, filter);
      value.sql = '(' + value.sql + ')';  // As in FindReference().
      return value;
    }
  }
  if (!clause_.grouping || clause_.follows_distinct) {
    throw Error(
        {.cause = fmt::format("the aggregate {}() is not allowed in {}", call.text, clause_.name),
         .fix = clause_.name == "WHERE" ? "test it in HAVING" : ""});
  }
  Binder binder = With({.name = "another aggregate", .scope = clause_.scope});
  std::vector<Typed> arguments = binder.BindArguments(call);
  if (!arguments.empty() && NeedsOwnColumn(call, arguments[0])) {
    arguments[0] = clause_.grouping->AddArgument(std::move(arguments[0]));
  }
  AggregateOptions options{.distinct = call.distinct};
  if (filter != nullptr) options.filter = binder.BindCondition(*filter).sql;
  if (clause_.row_order) options.row_order = OrderSql(*clause_.row_order);
  return clause_.grouping->AddAggregate(CallAnyAggregate(analysis_, call, arguments, options));
}

Typed Binder::BindGroupingCall(const Expression& call) {
  if (!clause_.grouping || clause_.follows_distinct || call.operands.empty()) {
    throw Error({.cause = "grouping() takes keys of GROUP BY, in SELECT, HAVING or ORDER BY"});
  }
  std::vector<ColumnId> keys;
  for (const Expression& operand : call.operands) {
    const auto key = clause_.grouping->FindKey(operand);
    if (!key) throw ErrorAt(operand.position, "grouping() takes keys of GROUP BY");
    keys.push_back(*key);
  }
  const Typed bits = clause_.grouping->SummedOver(keys);
  return keys.size() == 1 ? Cast(bits, {.kind = TypeKind::kTinyInt}) : bits;
}

}  // namespace forage::hiveql
