#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"
#include "hiveql/functions/rule.h"

// Spark's functions that take lambdas. DuckDB runs a lambda on whole columns of elements.
namespace forage::hiveql {
namespace builders {
namespace {

void CheckLambdas(const RuleCall& call, bool are_right) {
  if (are_right) return;
  throw Error({.cause = fmt::format("{} needs {}", call.name,
                                    call.context.lambdas.empty() ? "a lambda" : "another lambda"),
               .fix = "use " + DescribeFunction(call.name)});
}

const Lambda& OnlyLambda(const RuleCall& call, std::size_t parameters_min,
                         std::size_t parameters_max) {
  const std::vector<Lambda>& lambdas = call.context.lambdas;
  CheckLambdas(call, lambdas.size() == 1 && lambdas[0].names.size() >= parameters_min &&
                         lambdas[0].names.size() <= parameters_max);
  return lambdas[0];
}

// Of a struct, by position.
Typed FieldAt(const Typed& pair, std::size_t index) {
  return Field(pair, pair.type.field_names[index]);
}

// Calls DuckDB's `function` with the lambda (`names`: `body`).
Typed ListCall(std::string_view function, const Typed& array, std::string_view names,
               const Typed& body, HiveType type) {
  return Composed(fmt::format("{}({}, lambda {}: {})", function, array.sql, names, body.sql),
                  std::move(type), {array, body});
}

Typed Transformed(const Typed& array, std::string_view names, const Typed& body) {
  const HiveType type = MakeArray({body}).type;
  return ListCall("list_transform", array, names, Cast(body, type.children[0]), type);
}

// Over the elements, and their places from 0 if the lambda takes two.
Typed OfEachElement(const RuleCall& call) {
  const bool quantifies = call.name == "exists" || call.name == "forall";
  const Lambda& lambda = OnlyLambda(call, 1, quantifies ? 1 : 2);
  const Typed& array = call.arguments[0];
  std::vector<Typed> parameters = {{lambda.names[0], array.type.children[0]}};
  std::string names = lambda.names[0];
  if (lambda.names.size() == 2) {
    parameters.push_back(
        {fmt::format("CAST({} - 1 AS INTEGER)", lambda.names[1]), {TypeKind::kInt}});
    names += ", " + lambda.names[1];
  }
  const Typed body = lambda.apply(parameters);
  if (call.name == "transform") return Transformed(array, names, body);
  if (call.name == "filter")
    return ListCall("list_filter", array, names, Condition(body), array.type);
  const auto negated_for_all = [&](const Typed& test) {
    return call.name == "forall" ? UnaryOperator("not", test) : Condition(test);
  };
  return negated_for_all(CallNative("any_true", {Transformed(array, names, negated_for_all(body))},
                                    {TypeKind::kBoolean}));
}

// Over a map's entries, or two arrays side by side.
Typed OfEachPair(const RuleCall& call) {
  const Lambda& lambda = OnlyLambda(call, 2, 2);
  const Typed& first = call.arguments[0];
  const Typed pairs =
      call.name == "zip_with" ? CallScalar("arrays_zip", call.arguments) : EntriesOf(first);
  const Typed pair{lambda.names[0], pairs.type.children[0]};
  std::vector<Typed> parts = {FieldAt(pair, 0), FieldAt(pair, 1)};
  const Typed body = lambda.apply(parts);
  if (call.name == "zip_with") return Transformed(pairs, pair.sql, body);
  if (call.name == "map_filter")
    return ListCall("list_filter", pairs, pair.sql, Condition(body), first.type);
  parts[call.name == "transform_keys" ? 0 : 1] = body;
  return CallScalar("map_from_entries",
                    {Transformed(pairs, pair.sql, MakeStruct(pair.type.field_names, parts))});
}

// DuckDB folds only values of one type, so the total and an element travel in one struct.
Typed OfFold(const RuleCall& call) {
  const std::vector<Lambda>& lambdas = call.context.lambdas;
  CheckLambdas(call,
               !lambdas.empty() && lambdas[0].names.size() == 2 &&
                   (lambdas.size() == 1 || (lambdas.size() == 2 && lambdas[1].names.size() == 1)));
  const Typed& array = call.arguments[0];
  const Typed& start = call.arguments[1];
  const HiveType& element = array.type.children[0];
  const auto pack = [](const Typed& total, const Typed& next) {
    return MakeStruct({"total", "next"}, {total, next});
  };
  const Typed first = pack(start, NullLiteral(element));
  const Typed so_far{lambdas[0].names[0], first.type};
  const Typed next{lambdas[0].names[1], first.type};
  const Typed total = lambdas[0].apply({FieldAt(so_far, 0), FieldAt(next, 1)});
  if (CommonTypeForUnion(start.type, total.type) != start.type) {
    throw Error({.cause = fmt::format("{} starts with {}, but its lambda gives {}", call.name,
                                      start.type.ToString(), total.type.ToString()),
                 .fix = "cast both to one type"});
  }
  const Typed steps =
      Transformed(array, next.sql, pack(NullLiteral(start.type), {next.sql, element}));
  const Typed folded = Composed(
      fmt::format("list_reduce({}, lambda {}, {}: {}, {})", steps.sql, so_far.sql, next.sql,
                  pack(Cast(total, start.type), NullLiteral(element)).sql, first.sql),
      first.type, {steps, total, first});
  if (lambdas.size() == 1) return FieldAt(folded, 0);
  const Typed last{lambdas[1].names[0], first.type};
  return WithValueNamed(
      last.sql, folded,
      Case(std::nullopt, {{IsNull(last), NullLiteral()}}, lambdas[1].apply({FieldAt(last, 0)})));
}

constexpr auto kLambdaRules = std::to_array<FunctionRule>({
    {"aggregate reduce", "array, any, (total, x) -> total[, total -> result]", "the result's type",
     "", OfFold},
    {"exists", "array, x -> condition", "boolean", "", OfEachElement},
    {"filter", "array, (x[, i]) -> condition", "same", "", OfEachElement},
    {"forall", "array, x -> condition", "boolean", "", OfEachElement},
    {"map_filter", "map, (k, v) -> condition", "same", "", OfEachPair},
    {"transform", "array, (x[, i]) -> value", "array", "", OfEachElement},
    {"transform_keys", "map, (k, v) -> key", "map", "", OfEachPair},
    {"transform_values", "map, (k, v) -> value", "map", "", OfEachPair},
    {"zip_with", "array, array, (x, y) -> value", "array", "", OfEachPair},
});

}  // namespace
}  // namespace builders

std::span<const FunctionRule> LambdaRules() { return builders::kLambdaRules; }

}  // namespace forage::hiveql
