#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hiveql/functions/functions.h"

namespace forage::hiveql {

struct RuleCall {
  std::string_view name;         // The rule's first.
  std::vector<Typed> arguments;  // Converted to the rule's parameters, with their defaults.
  CallContext context;
  AggregateOptions aggregate;

  // "function(DISTINCT arguments) OVER (...)", as this call asks.
  std::string Aggregated(std::string_view function, std::string_view arguments_sql,
                         std::string_view filter_sql = "") const;
  // What follows the arguments: FILTER, with `filter_sql` as a further condition, and OVER.
  std::string OverClause(std::string_view filter_sql = "") const;
  Typed Aggregate(std::string_view function, const Typed& value, HiveType type) const;
  // Calls the kernel with the group's values, or under OVER calls `kernel`_over with the frame's.
  // Either passes over NULLs.
  Typed Finished(std::string_view kernel, const Typed& value, std::vector<Typed> parameters,
                 HiveType type) const;
  // `value`, or NULL in a row that FILTER leaves out.
  Typed Filtered(const Typed& value) const;
};

// One form of a function. Of a name's forms, the one that needs the fewest conversions is used.
struct FunctionRule {
  std::string_view names;  // Separated by spaces.
  // Separated by ", ". Each is a word of kParameterKinds in rule.cc, followed by "?" if it may be
  // left out, by "=" and a literal for a default, or by "..." for any number. Lambdas come last,
  // written as "x -> value".
  std::string_view parameters;
  std::string_view result;  // A type; "same" for the first argument's; with `build`, any words.
  // DuckDB SQL, in which {0} is the first argument, {distinct} and {over} are an aggregate's
  // options. With neither this nor `build`, the engine's kernel of the first name is called.
  std::string_view sql;
  Typed (*build)(const RuleCall& call) = nullptr;
};

std::span<const FunctionRule> ScalarRules();
std::span<const FunctionRule> AggregateRules();
std::span<const FunctionRule> WindowRules();
// Each makes an array with a struct for each row; explode(array) makes the array itself.
std::span<const FunctionRule> TableRules();

// The functions that Hive 2.3 lacks, and further forms of some that it has.
std::span<const FunctionRule> ArrayRules();
std::span<const FunctionRule> JsonRules();
std::span<const FunctionRule> LambdaRules();
std::span<const FunctionRule> LaterAggregateRules();
std::span<const FunctionRule> LaterScalarRules();
std::span<const FunctionRule> LaterTimeRules();

// Throws when no form takes the arguments.
Typed ApplyBestRule(std::span<const FunctionRule* const> forms, RuleCall call);

std::string DescribeRule(std::string_view name, const FunctionRule& rule);

// The argument's value, which must be an integer constant.
int ConstantIntegerArgument(const RuleCall& call, std::size_t index);
const std::string& ConstantText(const RuleCall& call, std::size_t index);
// False if the call has no such argument.
bool ConstantBooleanArgument(const RuleCall& call, std::size_t index);

}  // namespace forage::hiveql
