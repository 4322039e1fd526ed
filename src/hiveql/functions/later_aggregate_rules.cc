#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/narrow.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"
#include "hiveql/functions/rule.h"

// The aggregates of Hive 4 and Spark.
namespace forage::hiveql {
namespace builders {
namespace {

// DuckDB may widen the value to a type for which it has the aggregate.
Typed InTypeOf(const Typed& value, const std::string& sql, const std::vector<Typed>& parts) {
  return Composed(fmt::format("CAST({} AS {})", sql, DuckDbTypeName(value.type)), value.type,
                  parts);
}

Typed OfDistinctCount(const RuleCall& call) {
  AggregateOptions options = call.aggregate;
  options.distinct = true;
  return CallAggregate("count", {call.arguments[0]}, options);
}

Typed OfFirstOrLast(const RuleCall& call) {
  const AggregateOptions& options = call.aggregate;
  const Typed& value = call.arguments[0];
  const bool skips_nulls = ConstantBooleanArgument(call, 1);
  if (options.over && options.filter.empty()) {
    return CallAggregate(fmt::format("{}_value", call.name), call.arguments, options);
  }
  if (options.over) {
    // DuckDB's first_value() takes no FILTER. A list tells a NULL value from a row that is left
    // out.
    const std::string kept = skips_nulls
                                 ? fmt::format("{} AND {} IS NOT NULL", options.filter, value.sql)
                                 : options.filter;
    return InTypeOf(
        value,
        fmt::format("list_extract({}_value(CASE WHEN {} THEN [{}] END IGNORE NULLS) OVER ({}), 1)",
                    call.name, kept, value.sql, *options.over),
        {value});
  }
  RuleCall plain = call;
  plain.aggregate.distinct = false;
  const std::string order = options.row_order.empty() ? "" : " ORDER BY " + options.row_order;
  return InTypeOf(
      value,
      plain.Aggregated(call.name, value.sql + order, skips_nulls ? value.sql + " IS NOT NULL" : ""),
      {value});
}

Typed OfValueAtExtreme(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  const Typed& key = call.arguments[1];
  // DuckDB would compare a decimal as a double, and put a NULL inside a struct last.
  const bool needs_bytes = key.type.IsNested() || key.type.kind == TypeKind::kDecimal;
  const std::string key_sql =
      needs_bytes ? CallNative("sort_key", {key, BooleanLiteral(false)}, {TypeKind::kBinary}).sql
                  : KeySql(key);
  const char* function = call.name == "max_by" ? "arg_max_null" : "arg_min_null";
  return InTypeOf(value, call.Aggregated(function, value.sql + ", " + key_sql), call.arguments);
}

Typed OfMedian(const RuleCall& call) {
  return CallAggregate("percentile", {call.arguments[0], NumberLiteral("0.5D")}, call.aggregate);
}

Typed OfMode(const RuleCall& call) {
  return InTypeOf(call.arguments[0], call.Aggregated("mode", call.arguments[0].sql),
                  call.arguments);
}

Typed OfMoment(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  const HiveType type{TypeKind::kDouble};
  if (call.aggregate.over) return call.Finished(call.name, value, {}, type);
  // Without ALL, CallNative() would drop a literal's cast, which an aggregate needs.
  const Typed argument = {(call.aggregate.distinct ? "DISTINCT " : "ALL ") + value.sql, value.type};
  return Composed('(' + CallNative(call.name, {argument}, type).sql + call.OverClause() + ')', type,
                  {value});
}

// A third argument of TRUE stands for WITHIN GROUP (ORDER BY x DESC).
Typed OfContinuousPercentile(const RuleCall& call) {
  const Typed& given = call.arguments[1];
  const Typed fraction =
      ConstantBooleanArgument(call, 2) ? BinaryOperator("-", NumberLiteral("1"), given) : given;
  return CallAggregate("percentile", {call.arguments[0], fraction}, call.aggregate);
}

Typed OfDiscretePercentile(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  const bool several = call.arguments[1].type.kind == TypeKind::kArray;
  const auto shaped = [&](const HiveType& type) { return several ? HiveType::Array(type) : type; };
  const bool descends = call.name == "percentile_disc" && ConstantBooleanArgument(call, 2);
  return call.Finished(
      "percentile_disc", value,
      {Cast(call.arguments[1], shaped({TypeKind::kDouble})), BooleanLiteral(descends)},
      shaped(value.type));
}

// WITHIN GROUP gives three further arguments for each key: the key, DESC and NULLS FIRST.
std::string ListingOrder(const RuleCall& call) {
  const std::vector<Typed>& arguments = call.arguments;
  const AggregateOptions& options = call.aggregate;
  if (arguments.size() % 3 != 2) throw Error({.cause = "listagg takes a value and a separator"});
  if (options.over && arguments.size() > 2) {
    throw Error({.cause = "listagg takes WITHIN GROUP or OVER, but not both"});
  }
  std::vector<std::string> keys;
  for (std::size_t i = 2; i < arguments.size(); i += 3) {
    if (options.distinct && (arguments[i].sql != arguments[0].sql || !arguments[i].deterministic)) {
      throw Error({.cause = "listagg(DISTINCT x) can be ordered only by x"});
    }
    if (arguments[i].constant) continue;
    keys.push_back(fmt::format("{} {} NULLS {}", arguments[i].sql,
                               ConstantBooleanArgument(call, i + 1) ? "DESC" : "ASC",
                               ConstantBooleanArgument(call, i + 2) ? "FIRST" : "LAST"));
  }
  return keys.empty() && !options.distinct ? options.row_order : Join(keys, ", ");
}

Typed OfJoinedValues(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  const std::string order = ListingOrder(call);
  const Typed separator = StringLiteral(ConstantText(call, 1));
  if (call.aggregate.over) {
    const Typed values = CallAggregate("collect_list", {value}, call.aggregate);
    const Typed has_values = {call.Aggregated("bool_or", value.sql + " IS NOT NULL"),
                              {TypeKind::kBoolean}};
    // A NULL separator gives NULL.
    return CallScalar("array_join", {values, Case(std::nullopt, {{has_values, separator}}, {})});
  }
  const std::string ordered = value.sql + (order.empty() ? "" : " ORDER BY " + order);
  const Typed values = Composed(call.Aggregated("list", ordered, value.sql + " IS NOT NULL"),
                                HiveType::Array(value.type), call.arguments);
  return CallScalar("array_join", {values, separator});
}

Typed OfTrySum(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  if (!value.type.IsInteger()) return CallAggregate("sum", {value}, call.aggregate);
  // DuckDB's sum is a HUGEINT, as this type is.
  return CallNative(call.name, {call.Aggregate("sum", value, {TypeKind::kIntervalDayTime})},
                    {TypeKind::kBigInt});
}

constexpr auto kLaterAggregateRules = std::to_array<FunctionRule>({
    {"approx_count_distinct", "any, double?", "bigint", "", OfDistinctCount},
    {"approx_percentile", "number, any, int?", "same, or an array of it", "", OfDiscretePercentile},
    {"bit_and", "integer", "same", "bit_and({distinct}{0}){over}"},
    {"bit_or", "integer", "same", "bit_or({distinct}{0}){over}"},
    {"bit_xor", "integer", "same", "bit_xor({distinct}{0}){over}"},
    {"bool_and every", "boolean", "boolean", "bool_and({0}){over}"},
    {"bool_or any some", "boolean", "boolean", "bool_or({0}){over}"},
    {"count_if", "boolean", "bigint", "count({distinct}CASE WHEN {0} THEN true END){over}"},
    {"first any_value", "any, boolean?", "same", "", OfFirstOrLast},
    {"kurtosis", "double", "double", "", OfMoment},
    {"last", "any, boolean?", "same", "", OfFirstOrLast},
    {"listagg string_agg", "primitive, string='', any...", "string", "", OfJoinedValues},
    {"max_by", "any, any", "same", "", OfValueAtExtreme},
    {"median", "double", "double", "", OfMedian},
    {"min_by", "any, any", "same", "", OfValueAtExtreme},
    {"mode", "any", "same", "", OfMode},
    {"percentile_cont", "double, any, boolean?", "double or array<double>", "",
     OfContinuousPercentile},
    {"percentile_disc", "double, any, boolean?", "double or array<double>", "",
     OfDiscretePercentile},
    {"skewness", "double", "double", "", OfMoment},
    {"try_sum", "number", "bigint, double or decimal", "", OfTrySum},
});

}  // namespace
}  // namespace builders

std::span<const FunctionRule> LaterAggregateRules() { return builders::kLaterAggregateRules; }

}  // namespace forage::hiveql
