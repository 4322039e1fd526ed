#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "hiveql/functions/column_statistics.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/narrow.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/rule.h"

// Aggregates do not nest, so these rules may repeat an argument. One that DuckDB lacks is its
// list(), or a window's frame, and a kernel of engine/aggregates.
namespace forage::hiveql {
namespace builders {
namespace {

Typed OfCount(const RuleCall& call) {
  const std::vector<Typed>& values = call.arguments;
  const HiveType type{TypeKind::kBigInt};
  if (values.empty()) return {.sql = fmt::format("(count(*){})", call.OverClause()), .type = type};
  if (values.size() == 1)
    return Composed(call.Aggregated("count", KeySql(values[0])), type, values);
  const Typed row = MakeStruct(NumberedFieldNames("col", 1, values.size()), values);
  return Composed(
      call.Aggregated("count", row.sql, SqlListOf(values, " IS NOT NULL AND ") + " IS NOT NULL"),
      type, values);
}

Typed OfMinOrMax(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  if (const auto narrow = AsNarrow(value)) {
    return Composed(WidenedTime(call.Aggregated(call.name, *narrow)).sql, value.type, {value});
  }
  if (!value.type.IsNested()) return call.Aggregate(call.name, value, value.type);
  // Inside a value DuckDB puts NULL last, so max(struct(time, id)) would pick a row with no time.
  // Hive's min() passes over such a row too.
  const Typed key =
      CallNative("sort_key", {value, BooleanLiteral(call.name == "min")}, {TypeKind::kBinary});
  return Composed(call.Aggregated(fmt::format("arg_{}", call.name), SqlListOf({value, key})),
                  value.type, {value});
}

// Halves of different values may be equal, so DISTINCT cannot sum them apart. DuckDB sums the
// values of up to about 28 digits, and the rare larger ones are listed.
Typed WideDistinctSum(const RuleCall& call, const HiveType& type) {
  const Typed& value = call.arguments[0];
  const std::string is_small = fmt::format(
      "abs({}) < {}", CallNative("high_bits", {value}, {TypeKind::kBigInt}).sql, 1 << 29);
  return CallNative("add_list_to_sum",
                    {Composed(call.Aggregated("sum", value.sql, is_small), type, {value}),
                     Composed(call.Aggregated("list", value.sql, "NOT " + is_small),
                              HiveType::Array(value.type), {value})},
                    type);
}

// DuckDB fails when a sum passes 128 bits, where Hive gives NULL. So the two halves of a decimal
// that is wide enough for that are summed apart.
Typed DecimalSum(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  const HiveType type = HiveType::Decimal(kDecimalPrecisionMax, value.type.scale);
  if (value.type.precision <= kPlainSumPrecisionMax) return call.Aggregate("sum", value, type);
  if (call.aggregate.distinct) return WideDistinctSum(call, type);
  const auto sum_of = [&](std::string_view half) {
    return call.Aggregate("sum", CallNative(half, {value}, {TypeKind::kBigInt}),
                          {TypeKind::kIntervalDayTime});
  };
  return CallNative("sum_of_halves", {sum_of("high_bits"), sum_of("low_bits")}, type);
}

// Text that is no number counts as 0, though avg() passes over it.
Typed OfTextSum(const RuleCall& call) {
  const Typed& text = call.arguments[0];
  Typed number = Cast(text, {TypeKind::kDouble});
  number.sql =
      fmt::format("CASE WHEN {} IS NOT NULL THEN coalesce({}, 0) END", text.sql, number.sql);
  return call.Aggregate("sum", number, number.type);
}

Typed OfSum(const RuleCall& call) {
  using enum TypeKind;
  const Typed& value = call.arguments[0];
  if (value.type.IsFloating()) return call.Aggregate("sum", Cast(value, {kDouble}), {kDouble});
  if (value.type.IsInteger()) {
    // DuckDB's sum is a HUGEINT, as this type is. Hive's wraps at 64 bits.
    return CallNative("low_bits", {call.Aggregate("sum", value, {kIntervalDayTime})}, {kBigInt});
  }
  const int precision = std::min(value.type.precision + 10, kDecimalPrecisionMax);
  return CallNative("cast", {DecimalSum(call)}, HiveType::Decimal(precision, value.type.scale));
}

Typed OfDecimalAverage(const RuleCall& call) {
  const HiveType& type = call.arguments[0].type;
  const int whole = type.precision - type.scale;
  const int scale = std::min(type.scale + 4, kDecimalPrecisionMax - whole);
  return CallNative("/", {DecimalSum(call), OfCount(call)},
                    HiveType::Decimal(whole + scale, scale));
}

Typed OfCollect(const RuleCall& call) {
  const Typed& given = call.arguments[0];
  const Typed value = given.type.kind == TypeKind::kVoid ? Cast(given, {TypeKind::kString}) : given;
  const AggregateOptions& options = call.aggregate;
  const bool is_set = call.name == "collect_set" || options.distinct;
  const HiveType type = HiveType::Array(value.type);
  RuleCall listing = call;
  // DISTINCT keeps memory to the distinct values, but cannot keep an order.
  listing.aggregate.distinct = is_set && options.row_order.empty();
  if (options.over) return listing.Finished("collect", value, {NumberLiteral("0")}, type);
  Typed ordered = value;
  if (!options.row_order.empty()) ordered.sql += " ORDER BY " + options.row_order;
  // DuckDB tells some equal values apart, such as maps in another order.
  const bool may_repeat =
      !listing.aggregate.distinct || value.type.IsNested() || value.type.IsFloating();
  return listing.Finished(is_set && may_repeat ? "collect_set" : "collect_list", ordered, {}, type);
}

Typed OfPercentile(const RuleCall& call) {
  const HiveType fraction{TypeKind::kDouble};
  std::vector<Typed> parameters(call.arguments.begin() + 1, call.arguments.end());
  const bool several = parameters[0].type.kind == TypeKind::kArray;
  parameters[0] = Cast(parameters[0], several ? HiveType::Array(fraction) : fraction);
  return call.Finished(call.name, call.arguments[0], parameters, parameters[0].type);
}

Typed OfHistogram(const RuleCall& call) {
  return call.Finished(call.name, call.arguments[0], {call.arguments[1]},
                       ParseHiveType("array<struct<x:double,y:double>>"));
}

// DuckDB gives NaN where Hive gives NULL.
Typed OfRatioOfSpreads(const RuleCall& call) {
  const HiveType type{TypeKind::kDouble};
  return CallNative(
      "null_for_nan",
      {Composed(call.Aggregated(call.name, SqlListOf(call.arguments)), type, call.arguments)},
      type);
}

const char* NullTreatment(const RuleCall& call, std::size_t index) {
  return ConstantBooleanArgument(call, index) ? " IGNORE NULLS" : "";
}

Typed OfOffsetRow(const RuleCall& call) {
  std::vector<Typed> arguments = call.arguments;
  if (ConstantIntegerArgument(call, 1) < 0) {
    throw Error({.cause = fmt::format("the offset of {} cannot be negative", call.name)});
  }
  if (arguments.size() == 4) arguments.pop_back();
  if (arguments.size() == 3) arguments[2] = Cast(arguments[2], arguments[0].type);
  return Composed(call.Aggregated(call.name, SqlListOf(arguments) + NullTreatment(call, 3)),
                  arguments[0].type, arguments);
}

Typed OfEdgeRow(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  return Composed(call.Aggregated(call.name, value.sql + NullTreatment(call, 1)), value.type,
                  {value});
}

Typed OfNthRow(const RuleCall& call) {
  const Typed& value = call.arguments[0];
  const int place = ConstantIntegerArgument(call, 1);
  if (place < 1) throw Error({.cause = "nth_value counts rows from 1"});
  return Composed(
      call.Aggregated(call.name, fmt::format("{}, {}{}", value.sql, place, NullTreatment(call, 2))),
      value.type, {value});
}

// It is avg() of the pairs that are whole, so a decimal's is a decimal.
Typed OfPairedAverage(const RuleCall& call) {
  const bool of_x = call.name == "regr_avgx";
  Typed value = call.arguments[of_x ? 1 : 0];
  value.sql = fmt::format("(CASE WHEN {} IS NOT NULL THEN {} END)",
                          call.arguments[of_x ? 0 : 1].sql, value.sql);
  value.constant.reset();
  return CallAggregate("avg", {value}, call.aggregate);
}

// From sentences or from one list of words, to the commonest runs of words.
Typed OfNgrams(const RuleCall& call) {
  const HiveType words = HiveType::Array({TypeKind::kString});
  const Typed& given = call.arguments[0];
  const bool has_sentences = given.type.children[0].kind == TypeKind::kArray;
  const Typed sentences =
      has_sentences ? Cast(given, HiveType::Array(words)) : MakeArray({Cast(given, words)});
  const Typed& shape = call.arguments[1];
  return call.Finished("ngrams", sentences,
                       {shape.type.IsNested() ? Cast(shape, words) : shape, call.arguments[2]},
                       ParseHiveType("array<struct<ngram:array<string>,estfrequency:double>>"));
}

Typed OfBitmap(const RuleCall& call) {
  RuleCall listing = call;
  listing.aggregate.distinct = true;
  return listing.Finished(call.name, call.arguments[0], {}, HiveType::Array({TypeKind::kBigInt}));
}

constexpr auto kAggregateRules = std::to_array<FunctionRule>({
    {"avg", "double", "double", "avg({distinct}{0}){over}"},
    {"avg", "decimal", "decimal", "", OfDecimalAverage},
    {"collect_list", "any", "array", "", OfCollect},
    {"collect_set", "any", "array", "", OfCollect},
    {"compute_stats", "primitive, int", "struct", "", OfColumnStatistics},
    {"context_ngrams", "array, array, int, int?", "array<struct<ngram,estfrequency>>", "",
     OfNgrams},
    {"corr", "double, double", "double", "", OfRatioOfSpreads},
    {"count", "any...", "bigint", "", OfCount},
    {"covar_pop", "double, double", "double", "covar_pop({distinct}{0}, {1}){over}"},
    {"covar_samp", "double, double", "double", "covar_samp({distinct}{0}, {1}){over}"},
    {"ewah_bitmap", "int", "array<bigint>", "", OfBitmap},
    {"histogram_numeric", "double, int", "array<struct<x:double,y:double>>", "", OfHistogram},
    {"max", "any", "same", "", OfMinOrMax},
    {"min", "any", "same", "", OfMinOrMax},
    {"ngrams", "array, int, int, int?", "array<struct<ngram,estfrequency>>", "", OfNgrams},
    {"percentile", "double, any", "double or array<double>", "", OfPercentile},
    {"percentile_approx", "double, any, int=10000", "double or array<double>", "", OfPercentile},
    {"regr_avgx", "number, number", "double or decimal", "", OfPairedAverage},
    {"regr_avgy", "number, number", "double or decimal", "", OfPairedAverage},
    {"regr_count", "double, double", "bigint", "(regr_count({distinct}{0}, {1}){over})::BIGINT"},
    {"regr_intercept", "double, double", "double", "", OfRatioOfSpreads},
    {"regr_r2", "double, double", "double", "", OfRatioOfSpreads},
    {"regr_slope", "double, double", "double", "", OfRatioOfSpreads},
    {"regr_sxx", "double, double", "double", "regr_sxx({distinct}{0}, {1}){over}"},
    {"regr_sxy", "double, double", "double", "regr_sxy({distinct}{0}, {1}){over}"},
    {"regr_syy", "double, double", "double", "regr_syy({distinct}{0}, {1}){over}"},
    {"stddev std stddev_pop", "double", "double", "stddev_pop({distinct}{0}){over}"},
    // The sample forms of one value are 0 in Hive, as the population forms are.
    {"stddev_samp", "double", "double",
     "coalesce(stddev_samp({distinct}{0}){over}, CASE WHEN count({0}){over} > 0 THEN 0 END)"},
    {"sum", "number", "bigint, double or decimal", "", OfSum},
    {"sum", "text", "double", "", OfTextSum},
    {"var_samp", "double", "double",
     "coalesce(var_samp({distinct}{0}){over}, CASE WHEN count({0}){over} > 0 THEN 0 END)"},
    {"variance var_pop", "double", "double", "var_pop({distinct}{0}){over}"},
});

constexpr auto kWindowRules = std::to_array<FunctionRule>({
    {"cume_dist", "", "double", "cume_dist(){over}"},
    {"dense_rank", "", "int", "(dense_rank(){over})::INTEGER"},
    {"first_value", "any, boolean?", "same", "", OfEdgeRow},
    {"lag", "any, int=1, any?, boolean?", "same", "", OfOffsetRow},
    {"last_value", "any, boolean?", "same", "", OfEdgeRow},
    {"lead", "any, int=1, any?, boolean?", "same", "", OfOffsetRow},
    {"nth_value", "any, int, boolean?", "same", "", OfNthRow},
    {"ntile", "int", "int", "(ntile({0}){over})::INTEGER"},
    {"percent_rank", "", "double", "percent_rank(){over}"},
    {"rank", "", "int", "(rank(){over})::INTEGER"},
    {"row_number", "", "int", "(row_number(){over})::INTEGER"},
});

}  // namespace
}  // namespace builders

std::span<const FunctionRule> AggregateRules() { return builders::kAggregateRules; }
std::span<const FunctionRule> WindowRules() { return builders::kWindowRules; }

}  // namespace forage::hiveql
