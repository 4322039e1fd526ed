#include "hiveql/functions/functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/rule.h"

namespace forage::hiveql {
namespace {

struct KnownFunction {
  FunctionKind kind;
  bool is_later;
  std::vector<const FunctionRule*> forms;
};

// Later names for functions that have rules.
constexpr auto kLaterSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"array_agg", "collect_list"},
    {"btrim", "trim"},
    {"cardinality", "size"},
    {"char", "chr"},
    {"curdate", "current_date"},
    {"current_schema", "current_database"},
    {"date_diff", "datediff"},
    {"dateadd", "date_add"},
    {"explode_outer", "explode"},
    {"format_string", "printf"},
    {"ifnull", "nvl"},
    {"inline_outer", "inline"},
    {"len", "length"},
    {"mean", "avg"},
    {"now", "current_timestamp"},
    {"posexplode_outer", "posexplode"},
    {"position", "locate"},
    {"random", "rand"},
    {"try_avg", "avg"},
});

const std::map<std::string, KnownFunction, std::less<>>& KnownFunctions() {
  static const auto functions = [] {
    std::map<std::string, KnownFunction, std::less<>> known;
    bool is_later = false;
    const auto add = [&](FunctionKind kind, std::span<const FunctionRule> rules) {
      for (const FunctionRule& rule : rules) {
        for (const std::string& name : Split(rule.names, ' ')) {
          known.try_emplace(name, KnownFunction{kind, is_later})
              .first->second.forms.push_back(&rule);
        }
      }
    };
    add(FunctionKind::kScalar, ScalarRules());
    add(FunctionKind::kAggregate, AggregateRules());
    add(FunctionKind::kWindow, WindowRules());
    add(FunctionKind::kTable, TableRules());
    is_later = true;
    for (const auto rules :
         {ArrayRules(), JsonRules(), LambdaRules(), LaterScalarRules(), LaterTimeRules()}) {
      add(FunctionKind::kScalar, rules);
    }
    add(FunctionKind::kAggregate, LaterAggregateRules());
    for (const auto& [synonym, name] : kLaterSynonyms) {
      known.emplace(synonym, known.find(name)->second).first->second.is_later = true;
    }
    return known;
  }();
  return functions;
}

constexpr auto kUnsupportedFunctions = std::to_array<std::string_view>(
    {"bloom_filter", "cardinality_violation", "create_union", "extract_union", "get_splits",
     "in_bloom_filter", "in_file", "internal_interval", "reflect2", "sq_count_check"});

// In the order of FunctionKind.
constexpr auto kWhereFunctionsStand = std::to_array<std::string_view>(
    {"is a plain function", "is an aggregate", "is a window function, which needs OVER",
     "makes rows, so it needs a LATERAL VIEW or a SELECT of its own"});

// A name that is merely close, as lg is to ln or coth to cot, is most likely a function of another
// SQL dialect, and a hint would send the user to one with another meaning.
bool MayBeTypoOf(std::string name, std::string known) {
  constexpr std::size_t kLongNameSize = 6;
  for (std::string* word : {&name, &known}) {
    std::erase(*word, '_');
    std::ranges::sort(*word);
  }
  if (std::set(name.begin(), name.end()) == std::set(known.begin(), known.end())) return true;
  std::string shared;
  std::ranges::set_intersection(name, known, std::back_inserter(shared));
  return name.size() >= kLongNameSize && shared.size() + 1 >= std::max(name.size(), known.size());
}

Typed CallKnown(FunctionKind kind, RuleCall call) {
  const auto entry = KnownFunctions().find(call.name);
  if (entry == KnownFunctions().end()) {
    if (std::ranges::count(kUnsupportedFunctions, call.name) > 0) {
      throw Error({.cause = fmt::format("Hive's function {} is not supported", call.name)});
    }
    std::vector<std::string> names = FunctionNames();
    std::erase_if(names, [&](const std::string& known) {
      return !MayBeTypoOf(std::string(call.name), known);
    });
    throw Error({.cause = "there is no function " + Quoted(call.name),
                 .fix = NearNameHint(call.name, names, "SHOW FUNCTIONS lists them")});
  }
  const KnownFunction& function = entry->second;
  if (function.kind != kind && !(function.kind == FunctionKind::kWindow && call.aggregate.over)) {
    throw Error({.cause = fmt::format("{} {}", call.name,
                                      kWhereFunctionsStand.at(static_cast<int>(function.kind)))});
  }
  if (function.kind == FunctionKind::kWindow && call.aggregate.distinct) {
    throw Error({.cause = fmt::format("{} does not take DISTINCT", call.name)});
  }
  if (!call.context.lambdas.empty() &&
      function.forms[0]->parameters.find("->") == std::string_view::npos) {
    throw Error({.cause = fmt::format("{} with a lambda is not supported", call.name)});
  }
  return ApplyBestRule(function.forms, std::move(call));
}

}  // namespace

std::optional<FunctionKind> FindFunction(std::string_view name) {
  const auto entry = KnownFunctions().find(name);
  return entry == KnownFunctions().end() ? std::nullopt : std::optional(entry->second.kind);
}

bool IsLaterFunction(std::string_view name) {
  const auto entry = KnownFunctions().find(name);
  return entry != KnownFunctions().end() && entry->second.is_later;
}

std::vector<std::string> FunctionNames() {
  std::vector<std::string> names;
  for (const auto& [name, function] : KnownFunctions()) names.push_back(name);
  return names;
}

std::string DescribeFunction(std::string_view name) {
  const auto entry = KnownFunctions().find(name);
  if (entry == KnownFunctions().end()) return "";
  std::vector<std::string> lines;
  lines.reserve(entry->second.forms.size());
  for (const FunctionRule* form : entry->second.forms) lines.push_back(DescribeRule(name, *form));
  return Join(lines, "\n");
}

Typed CallScalar(std::string_view name, const std::vector<Typed>& arguments,
                 const CallContext& context) {
  return CallKnown(FunctionKind::kScalar, {name, arguments, context});
}

Typed CallAggregate(std::string_view name, const std::vector<Typed>& arguments,
                    const AggregateOptions& options) {
  return CallKnown(FunctionKind::kAggregate, {name, arguments, {}, options});
}

Typed TableCall::ColumnOf(std::string_view row_sql, std::size_t index) const {
  return {.sql = row_is_struct
                     ? fmt::format("struct_extract({}, '{}')", row_sql, DuckDbFieldName(index))
                     : std::string(row_sql),
          .type = columns.at(index).type};
}

TableCall CallTableFunction(std::string_view name, const std::vector<Typed>& arguments,
                            bool outer) {
  TableCall call{.rows = CallKnown(FunctionKind::kTable, {name, arguments})};
  if (outer || name.ends_with("_outer"))
    call.rows = CallNative("or_null_row", {call.rows}, call.rows.type);
  call.row_is_struct = !name.starts_with("explode") || arguments[0].type.kind == TypeKind::kMap;
  const HiveType& row = call.rows.type.children[0];
  if (!call.row_is_struct) call.columns.push_back({"col", row});
  for (std::size_t i = 0; call.row_is_struct && i < row.children.size(); ++i) {
    call.columns.push_back({row.field_names[i], row.children[i]});
  }
  return call;
}

}  // namespace forage::hiveql
