#include <array>

#include "hiveql/functions/arithmetic.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"
#include "hiveql/functions/rule.h"

// The conditions, numbers and text of Hive 4 and Spark.
namespace forage::hiveql {
namespace builders {
namespace {

Typed OfNvl2(const RuleCall& call) {
  const std::vector<Typed>& values = call.arguments;
  return Case(std::nullopt, {{IsNull(values[0]), values[2]}}, values[1]);
}

// decode(x, sought, result, ..., otherwise), in which NULL matches NULL.
Typed OfDecodeTable(const RuleCall& call) {
  const std::vector<Typed>& values = call.arguments;
  return WithValueBound(values[0], values.size() / 2, [&](const Typed& value) {
    std::vector<CaseBranch> branches;
    for (std::size_t i = 1; i + 1 < values.size(); i += 2) {
      branches.push_back({BinaryOperator("<=>", value, values[i]), values[i + 1]});
    }
    return Case(std::nullopt, branches, values.size() % 2 == 0 ? values.back() : NullLiteral());
  });
}

Typed OfEqualOrNull(const RuleCall& call) {
  return BinaryOperator("<=>", call.arguments[0], call.arguments[1]);
}

Typed OfLikeIgnoringCase(const RuleCall& call) {
  return BinaryOperator("ilike", call.arguments[0], call.arguments[1]);
}

Typed OfLikeSeveral(const RuleCall& call) {
  return WithValueBound(call.arguments[0], call.arguments.size() - 1, [&](const Typed& text) {
    std::vector<Typed> tests(call.arguments.begin() + 1, call.arguments.end());
    for (Typed& test : tests) test = BinaryOperator("like", text, test);
    return call.name == "likeany" ? Or(tests) : And(tests);
  });
}

Typed OfRaiseError(const RuleCall& call) {
  Typed failure = CallNative(call.name, call.arguments, {});
  failure.deterministic = false;  // Pruning must not run it.
  return failure;
}

Typed OfTypeName(const RuleCall& call) { return StringLiteral(call.arguments[0].type.ToString()); }

// Only integers need more than Hive's operator, which gives NULL in the other cases.
Typed OfTryArithmetic(const RuleCall& call) {
  const char* symbol = call.name == "try_add"        ? "+"
                       : call.name == "try_subtract" ? "-"
                       : call.name == "try_multiply" ? "*"
                                                     : "/";
  Typed plain = Arithmetic(symbol, call.arguments[0], call.arguments[1]);
  return plain.type.IsInteger() ? CallNative(call.name, call.arguments, plain.type) : plain;
}

Typed OfRegexCount(const RuleCall& call) {
  const Typed matches =
      CallScalar("regexp_extract_all", {call.arguments[0], call.arguments[1], NumberLiteral("0")});
  return CallScalar("array_size", {matches});
}

// Unlike RLIKE, it finds the empty pattern.
Typed OfRegexLike(const RuleCall& call) {
  return BinaryOperator(">", CallScalar("regexp_instr", call.arguments), NumberLiteral("0"));
}

Typed OfRegexSubstring(const RuleCall& call) {
  const Typed match =
      CallScalar("regexp_extract", {call.arguments[0], call.arguments[1], NumberLiteral("0")});
  return NullIf(match, StringLiteral(""));
}

Typed OfUrlCoding(const RuleCall& call) {
  return CallNative(call.name, {call.arguments[0], StringLiteral("UTF-8")}, {TypeKind::kString});
}

constexpr auto kLaterRules = std::to_array<FunctionRule>({
    // Conditions.
    {"decode", "any, any, any, any...", "the results' common type", "", OfDecodeTable},
    {"equal_null", "any, any", "boolean", "", OfEqualOrNull},
    {"isnan", "double", "boolean", "coalesce(isnan({0}), false)"},
    {"nanvl", "double, double", "double"},
    {"nvl2", "any, any, any", "the results' common type", "", OfNvl2},
    {"raise_error", "string", "void", "", OfRaiseError},
    {"typeof", "any", "string", "", OfTypeName},

    // Numbers.
    {"acosh", "double", "double"},
    {"asinh", "double", "double"},
    {"atan2", "double, double", "double"},
    {"atanh", "double", "double"},
    {"bit_count", "bigint", "int", "bit_count({0})::INTEGER"},
    {"bit_get getbit", "integer, int", "tinyint"},
    {"cosh", "double", "double"},
    {"cot", "double", "double"},
    {"csc", "double", "double"},
    {"expm1", "double", "double"},
    {"hypot", "double, double", "double"},
    {"log1p", "double", "double"},
    {"murmur_hash", "any...", "int"},
    {"rint", "double", "double"},
    {"sec", "double", "double"},
    {"signum", "double", "double"},
    {"sinh", "double", "double"},
    {"tanh", "double", "double"},
    {"try_add", "primitive, primitive", "the type of +", "", OfTryArithmetic},
    {"try_divide", "primitive, primitive", "the type of /", "", OfTryArithmetic},
    {"try_multiply", "primitive, primitive", "the type of *", "", OfTryArithmetic},
    {"try_subtract", "primitive, primitive", "the type of -", "", OfTryArithmetic},
    {"width_bucket", "double, double, double, int", "int"},
    {"xxhash64", "any, any...", "bigint"},

    // Text.
    {"bit_length", "binary", "int", "(octet_length({0}) * 8)::INTEGER"},
    {"contains", "string, string", "boolean", "contains({0}, {1})"},
    {"endswith", "string, string", "boolean", "suffix({0}, {1})"},
    {"ilike", "string, string", "boolean", "", OfLikeIgnoringCase},
    {"left", "string, int", "string"},
    {"likeall", "string, string, string...", "boolean", "", OfLikeSeveral},
    {"likeany", "string, string, string...", "boolean", "", OfLikeSeveral},
    {"overlay", "string, string, int, int=-1", "string"},
    {"quote", "string", "string", R"('''' || replace({0}, '''', '\''') || '''')"},
    {"right", "string, int", "string"},
    {"split_part", "string, string, int", "string"},
    {"startswith", "string, string", "boolean", "prefix({0}, {1})"},

    // Patterns and URLs.
    {"regexp_count", "string, string", "int", "", OfRegexCount},
    {"regexp_extract_all", "string, string, int=1", "array<string>"},
    {"regexp_instr", "string, string", "int"},
    {"regexp_like", "string, string", "boolean", "", OfRegexLike},
    {"regexp_substr", "string, string", "string", "", OfRegexSubstring},
    {"url_decode", "string", "string", "", OfUrlCoding},
    {"url_encode", "string", "string", "", OfUrlCoding},
});

}  // namespace
}  // namespace builders

std::span<const FunctionRule> LaterScalarRules() { return builders::kLaterRules; }

}  // namespace forage::hiveql
