#include "hiveql/functions/rule.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"

namespace forage::hiveql {
namespace {

using KindSet = std::uint32_t;

constexpr KindSet KindsFrom(TypeKind first, TypeKind last) {
  return (2U << static_cast<int>(last)) - (1U << static_cast<int>(first));
}
constexpr KindSet OnlyKind(TypeKind kind) { return KindsFrom(kind, kind); }

struct ParameterKind {
  std::string_view word;
  KindSet fitting;
  KindSet convertible;
  TypeKind type;  // What a convertible argument and NULL become.
  bool keeps_fitting_type = false;
  std::string_view text_kernel;  // How text is read, when not by a cast.
};

constexpr auto kParameterKinds = [] {
  using enum TypeKind;
  constexpr KindSet kIntegers = KindsFrom(kTinyInt, kBigInt);
  constexpr KindSet kNumbers = KindsFrom(kTinyInt, kDecimal);
  constexpr KindSet kTexts = KindsFrom(kString, kChar);
  constexpr KindSet kTimes = KindsFrom(kDate, kTimestamp);
  constexpr KindSet kScalars = KindsFrom(kVoid, kIntervalDayTime);
  return std::to_array<ParameterKind>({
      {"any", KindsFrom(kVoid, kStruct), 0, kVoid, true},
      {"primitive", kScalars, 0, kVoid, true},
      {"boolean", OnlyKind(kBoolean), 0, kBoolean},
      {"int", KindsFrom(kTinyInt, kInt), kNumbers | kTexts, kInt},
      {"bigint", kIntegers, kNumbers | kTexts, kBigInt},
      {"integer", kIntegers, 0, kInt, true},
      {"double", KindsFrom(kTinyInt, kDouble), kNumbers | kTexts | OnlyKind(kTimestamp), kDouble},
      {"decimal", OnlyKind(kDecimal), 0, kDouble, true},
      {"number", kNumbers, kTexts | OnlyKind(kTimestamp), kDouble, true},
      {"string", kTexts, kScalars, kString},
      {"text", kTexts, 0, kString, true},
      {"binary", OnlyKind(kBinary), kTexts, kBinary},
      {"timestamp", kTimes, kTexts | kNumbers, kTimestamp},
      // Hive's date functions each read text in their own way.
      {"date", kTimes, kTexts, kDate, false, "read_date"},
      {"datetime", kTimes, kTexts, kTimestamp, false, "read_datetime"},
      {"time", kTimes, kTexts, kTimestamp, false, "read_time"},
      // Spark's read it as ISO 8601 does.
      {"iso_date", kTimes, kTexts, kDate, false, "try_cast"},
      {"iso_timestamp", kTimes, kTexts, kTimestamp, false, "try_cast"},
      {"interval_year_month", OnlyKind(kIntervalYearMonth), 0, kIntervalYearMonth},
      {"interval_day_time", OnlyKind(kIntervalDayTime), 0, kIntervalDayTime},
      {"array", OnlyKind(kArray), 0, kArray, true},
      {"map", OnlyKind(kMap), 0, kMap, true},
  });
}();

struct RuleParameter {
  const ParameterKind* kind;
  std::string_view suffix;
};

std::vector<RuleParameter> ParametersOf(const FunctionRule& rule) {
  std::vector<RuleParameter> parameters;
  for (std::string_view rest = rule.parameters; !rest.empty();) {
    const std::string_view text = rest.substr(0, rest.find(", "));
    if (text.starts_with('(') || text.find("->") != std::string_view::npos) break;
    rest.remove_prefix(std::min(rest.size(), text.size() + 2));
    const std::string_view word = text.substr(0, text.find_first_of("?=."));
    const auto index =
        std::ranges::find(kParameterKinds, word, &ParameterKind::word) - kParameterKinds.begin();
    parameters.push_back({&kParameterKinds.at(index), text.substr(word.size())});
  }
  return parameters;
}

const ParameterKind& KindOfArgument(const std::vector<RuleParameter>& parameters,
                                    std::size_t index) {
  return *parameters[std::min(index, parameters.size() - 1)].kind;
}

std::optional<int> CountConversions(const std::vector<RuleParameter>& parameters,
                                    const std::vector<Typed>& arguments) {
  const std::size_t count = arguments.size();
  if (count < parameters.size() && parameters[count].suffix.empty()) return std::nullopt;
  if (count > parameters.size() && (parameters.empty() || parameters.back().suffix != "...")) {
    return std::nullopt;
  }
  int conversions = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const ParameterKind& kind = KindOfArgument(parameters, i);
    const TypeKind given = arguments[i].type.kind;
    if (given == TypeKind::kVoid || (kind.fitting & OnlyKind(given)) != 0) continue;
    if ((kind.convertible & OnlyKind(given)) == 0) return std::nullopt;
    ++conversions;
  }
  return conversions;
}

Typed ConvertedArgument(const Typed& argument, const ParameterKind& kind) {
  if (kind.keeps_fitting_type && (kind.fitting & OnlyKind(argument.type.kind)) != 0)
    return argument;
  if (argument.type.IsText() && !kind.text_kernel.empty()) {
    return CallNative(kind.text_kernel, {argument}, {kind.type});
  }
  const HiveType string{TypeKind::kString};
  if (kind.type == TypeKind::kArray) return Cast(argument, HiveType::Array(string));
  if (kind.type == TypeKind::kMap) return Cast(argument, HiveType::Map(string, string));
  return Cast(argument, {kind.type});
}

void BindRuleArguments(const std::vector<RuleParameter>& parameters, std::vector<Typed>& values) {
  while (values.size() < parameters.size() && parameters[values.size()].suffix.starts_with('=')) {
    const std::string_view literal = parameters[values.size()].suffix.substr(1);
    if (literal.starts_with('\'')) {
      values.push_back(StringLiteral(literal.substr(1, literal.size() - 2)));
    } else {
      const bool is_boolean = literal == "true" || literal == "false";
      values.push_back(is_boolean ? BooleanLiteral(literal == "true") : NumberLiteral(literal));
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = ConvertedArgument(values[i], KindOfArgument(parameters, i));
  }
}

Typed ApplyRule(const FunctionRule& rule, RuleCall call) {
  call.name = rule.names.substr(0, rule.names.find(' '));
  BindRuleArguments(ParametersOf(rule), call.arguments);
  if (rule.build != nullptr) return rule.build(call);
  HiveType result = rule.result == "same" ? call.arguments[0].type : ParseHiveType(rule.result);
  if (rule.sql.empty()) return CallNative(call.name, call.arguments, std::move(result));
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const Typed& argument : call.arguments) values.push_back(argument.sql);
  values.push_back(fmt::arg("distinct", call.aggregate.distinct ? "DISTINCT " : ""));
  values.push_back(fmt::arg("over", call.OverClause()));
  return Composed('(' + fmt::vformat(rule.sql, values) + ')', std::move(result), call.arguments);
}

}  // namespace

std::string RuleCall::OverClause(std::string_view filter_sql) const {
  std::string sql = aggregate.filter;
  if (!filter_sql.empty()) sql += fmt::format("{}({})", sql.empty() ? "" : " AND ", filter_sql);
  if (!sql.empty()) sql = fmt::format(" FILTER (WHERE {})", sql);
  return aggregate.over ? fmt::format("{} OVER ({})", sql, *aggregate.over) : sql;
}

std::string RuleCall::Aggregated(std::string_view function, std::string_view arguments_sql,
                                 std::string_view filter_sql) const {
  return fmt::format("({}({}{}){})", function, aggregate.distinct ? "DISTINCT " : "", arguments_sql,
                     OverClause(filter_sql));
}

Typed RuleCall::Aggregate(std::string_view function, const Typed& value, HiveType type) const {
  return Composed(Aggregated(function, value.sql), std::move(type), {value});
}

Typed RuleCall::Finished(std::string_view kernel, const Typed& value, std::vector<Typed> parameters,
                         HiveType type) const {
  parameters.insert(parameters.begin(),
                    aggregate.over ? aggregate.frame_of(Filtered(value), aggregate.distinct)
                                   : Aggregate("list", value, HiveType::Array(value.type)));
  return CallNative(fmt::format("{}{}", kernel, aggregate.over ? "_over" : ""), parameters,
                    std::move(type));
}

Typed RuleCall::Filtered(const Typed& value) const {
  if (aggregate.filter.empty()) return value;
  return Composed(fmt::format("(CASE WHEN {} THEN {} END)", aggregate.filter, value.sql),
                  value.type, {value});
}

Typed ApplyBestRule(std::span<const FunctionRule* const> forms, RuleCall call) {
  const FunctionRule* best = nullptr;
  int fewest = 0;
  for (const FunctionRule* form : forms) {
    const auto conversions = CountConversions(ParametersOf(*form), call.arguments);
    if (!conversions || (best != nullptr && *conversions >= fewest)) continue;
    best = form;
    fewest = *conversions;
  }
  if (best != nullptr) return ApplyRule(*best, std::move(call));

  std::vector<std::string> given;
  given.reserve(call.arguments.size());
  for (const Typed& argument : call.arguments) given.push_back(argument.type.ToString());
  std::vector<std::string> wanted;
  for (const FunctionRule* form : forms) {
    wanted.push_back(fmt::format("{}({})", call.name, form->parameters));
  }
  throw Error({.cause = fmt::format("{} does not take ({})", call.name, Join(given, ", ")),
               .fix = "use " + Join(wanted, " or ")});
}

std::string DescribeRule(std::string_view name, const FunctionRule& rule) {
  return fmt::format("{}({}) -> {}", name, rule.parameters,
                     rule.result == "same" ? "the first argument's type" : rule.result);
}

int ConstantIntegerArgument(const RuleCall& call, std::size_t index) {
  const Typed& argument = call.arguments[index];
  const auto value = argument.constant ? ParseInteger(argument.constant->text) : std::nullopt;
  if (!value || !std::in_range<int>(*value)) {
    throw Error({.cause = fmt::format("argument {} of {} must be an integer constant", index + 1,
                                      call.name)});
  }
  return static_cast<int>(*value);
}

const std::string& ConstantText(const RuleCall& call, std::size_t index) {
  const Typed& argument = call.arguments[index];
  if (!argument.constant || argument.constant->is_null || !argument.type.IsText()) {
    throw Error({.cause = fmt::format("argument {} of {} must be a string constant", index + 1,
                                      call.name)});
  }
  return argument.constant->text;
}

bool ConstantBooleanArgument(const RuleCall& call, std::size_t index) {
  if (index >= call.arguments.size()) return false;
  if (const auto& constant = call.arguments[index].constant) return constant->text == "true";
  throw Error(
      {.cause = fmt::format("argument {} of {} must be TRUE or FALSE", index + 1, call.name)});
}

}  // namespace forage::hiveql
