#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/fallible_calls.h"
#include "hiveql/functions/functions.h"
#include "hiveql/functions/operators.h"

// The calls of Spark's functions that need more than their arguments' values: the lambdas, and the
// names of fields and units.
namespace forage::hiveql {
namespace {

bool IsLambda(const Expression& operand) {
  return operand.kind == ExpressionKind::kCall && operand.text == "->";
}

// A parameter's uses become calls with no argument, so no column or key of GROUP BY can pass for
// it.
void MarkLambdaParameter(Expression& expression, const std::string& name) {
  if (expression.query || expression.window) {
    throw ErrorAt(expression.position, "a lambda cannot hold a subquery or a window function",
                  "compute it in a subquery, and use its column");
  }
  if (expression.kind == ExpressionKind::kName && expression.text == name) {
    expression.kind = ExpressionKind::kCall;
    expression.text = "->" + name;
  }
  for (Expression& operand : expression.operands) MarkLambdaParameter(operand, name);
}

// The column's name, or empty for any other expression.
std::string FieldNameFor(const Expression& operand) {
  if (operand.kind == ExpressionKind::kName || operand.kind == ExpressionKind::kField)
    return operand.text;
  return operand.kind == ExpressionKind::kCall && operand.text.starts_with("->")
             ? operand.text.substr(2)
             : "";
}

// Finds the structs that go straight into to_json(), whose names then count as in Spark. A type on
// the call marks it.
void MarkJsonStructs(Expression& expression) {
  constexpr auto kContainers = std::to_array<std::string_view>(
      {"->", "array", "array_agg", "collect_list", "collect_set", "if", "map", "named_struct",
       "sort_array", "struct", "transform"});
  if (expression.kind != ExpressionKind::kCall ||
      std::ranges::count(kContainers, expression.text) == 0)
    return;
  if (expression.text.ends_with("struct")) expression.type.kind = TypeKind::kStruct;
  std::ranges::for_each(expression.operands, MarkJsonStructs);
}

// DuckDB cannot bind a lambda that uses the columns of both a subquery and the query around it. So
// all the call's columns come to it in one struct.
Typed WithColumnsPacked(Analysis& analysis, Typed call) {
  ColumnSet columns;
  AddColumnsOf(call.sql, columns);
  // A call that holds a subquery counts as not deterministic.
  if (columns.empty() || !call.deterministic) return call;
  const std::string name = fmt::format("columns_{}", analysis.NewColumn({}));
  std::vector<std::string> fields;
  for (const ColumnId column : columns) {
    fields.push_back(fmt::format("{} := {}", DuckDbFieldName(column), ColumnSql(column)));
  }
  call.sql = *ReplaceColumns(call.sql, [&](ColumnId column) {
    return std::optional(fmt::format("struct_extract({}, '{}')", name, DuckDbFieldName(column)));
  });
  return WithValueNamed(name, {fmt::format("struct_pack({})", Join(fields, ", "))}, call);
}

}  // namespace

std::optional<Typed> Binder::FindLambdaParameter(const Expression& call) const {
  if (!call.text.starts_with("->")) return std::nullopt;
  if (IsLambda(call)) throw Error({.cause = "a lambda is not allowed here"});
  const std::string name = call.text.substr(2);
  if (clause_.lambda_parameters && clause_.lambda_parameters->contains(name)) {
    return clause_.lambda_parameters->at(name);
  }
  throw Error(
      {.cause = fmt::format("the lambda's {} is not allowed in an aggregate", Quoted(name))});
}

Lambda Binder::BindLambda(const Expression& written) {
  Lambda lambda;
  for (std::size_t i = 0; i + 1 < written.operands.size(); ++i) {
    lambda.names.push_back(fmt::format("parameter_{}", analysis_.NewColumn({})));
  }
  lambda.apply = [this, &written](const std::vector<Typed>& values) {
    auto parameters =
        clause_.lambda_parameters ? *clause_.lambda_parameters : std::map<std::string, Typed>();
    Expression body = written.operands.back();
    for (std::size_t i = 0; i < values.size(); ++i) {
      MarkLambdaParameter(body, written.operands[i].text);
      parameters[written.operands[i].text] = values[i];
    }
    Clause inside = clause_;
    inside.lambda_parameters = &parameters;
    return With(inside).Bind(body);
  };
  return lambda;
}

Typed Binder::BindStructForJson(const Expression& call) {
  std::vector<Typed> fields;
  std::vector<std::string> names;
  for (const Expression& operand : call.operands) {
    if (operand.kind != ExpressionKind::kStar) {
      fields.push_back(Bind(operand));
      names.push_back(FieldNameFor(operand));
      continue;
    }
    for (const NamedColumn& column : clause_.scope->Expand(operand)) {
      fields.push_back(BindColumn(column, operand.position));
      names.push_back(column.name);
    }
  }
  Typed result = CallScalar(call.text, fields);
  for (std::size_t i = 0; i < result.type.field_names.size(); ++i) {
    const std::string& name = call.text == "struct" ? names[i] : fields[2 * i].constant->text;
    if (!name.empty()) result.type.field_names[i] = name;
  }
  return result;
}

Typed Binder::BindBuiltinCall(const Expression& call) {
  CallContext context{.database = analysis_.resolver() ? analysis_.resolver()->CurrentDatabase()
                                                       : surroundings_.database};
  // An unknown function is a better first complaint than any about its arguments.
  if (!FindFunction(call.text)) return CallScalar(call.text, {}, context);
  if (call.type.kind == TypeKind::kStruct) return BindStructForJson(call);

  // The parser leaves the unit a name, as a user's own timestampdiff() may take a column there.
  if ((call.text == "timestampadd" || call.text == "timestampdiff") && !call.operands.empty() &&
      call.operands[0].kind == ExpressionKind::kName) {
    Expression with_unit = call;
    with_unit.operands[0].kind = ExpressionKind::kString;
    return CallScalar(call.text, BindArguments(with_unit));
  }

  const auto lambdas = std::ranges::find_if(call.operands, IsLambda);
  if (lambdas != call.operands.end() || call.text == "to_json") {
    Expression plain{
        .kind = call.kind, .text = call.text, .operands = {call.operands.begin(), lambdas}};
    if (call.text == "to_json") std::ranges::for_each(plain.operands, MarkJsonStructs);
    for (const Expression& lambda : std::span(lambdas, call.operands.end())) {
      if (!IsLambda(lambda)) throw ErrorAt(lambda.position, "only a lambda may follow a lambda");
      context.lambdas.push_back(BindLambda(lambda));
    }
    Typed result = CallScalar(call.text, BindArguments(plain), context);
    if (!surroundings_.outer || context.lambdas.empty()) return result;
    return WithColumnsPacked(analysis_, std::move(result));
  }

  const std::vector<Typed> arguments = BindArguments(call);
  Typed result = MarkedIfFallible(call.text, arguments, CallScalar(call.text, arguments, context));
  result = analysis_.collections().Simplified(call.text, arguments, std::move(result));
  if (call.text != "arrays_zip" || arguments.size() != call.operands.size()) return result;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string name = FieldNameFor(call.operands[i]);
    if (!name.empty()) result.type.children[0].field_names[i] = name;
  }
  return result;
}

}  // namespace forage::hiveql
