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
  std::vector<const FunctionRule*> forms;
};

const std::map<std::string, KnownFunction, std::less<>>& KnownFunctions() {
  static const auto functions = [] {
    std::map<std::string, KnownFunction, std::less<>> known;
    const auto add = [&](FunctionKind kind, std::span<const FunctionRule> rules) {
      for (const FunctionRule& rule : rules) {
        for (const std::string& name : Split(rule.names, ' ')) {
          known[name].kind = kind;
          known[name].forms.push_back(&rule);
        }
      }
    };
    add(FunctionKind::kScalar, ScalarRules());
    add(FunctionKind::kAggregate, AggregateRules());
    add(FunctionKind::kWindow, WindowRules());
    add(FunctionKind::kTable, TableRules());
    return known;
  }();
  return functions;
}

constexpr auto kUnsupportedFunctions = std::to_array<std::string_view>(
    {"bloom_filter", "compute_stats", "context_ngrams", "create_union", "ewah_bitmap",
     "extract_union", "in_file", "ngrams", "reflect2", "replicate_rows"});

// In the order of FunctionKind.
constexpr auto kWhereFunctionsStand = std::to_array<std::string_view>(
    {"is a plain function", "is an aggregate", "is a window function, which needs OVER",
     "makes rows, so it needs a LATERAL VIEW or a SELECT of its own"});

// A name that is merely close, as len is to ln or cosh to cos, is most likely a function of another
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
    if (call.name.starts_with("xpath") ||
        std::ranges::count(kUnsupportedFunctions, call.name) > 0) {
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
  return ApplyBestRule(function.forms, std::move(call));
}

}  // namespace

std::optional<FunctionKind> FindFunction(std::string_view name) {
  const auto entry = KnownFunctions().find(name);
  return entry == KnownFunctions().end() ? std::nullopt : std::optional(entry->second.kind);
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
  if (outer) call.rows = CallNative("or_null_row", {call.rows}, call.rows.type);
  call.row_is_struct = name != "explode" || arguments[0].type.kind == TypeKind::kMap;
  const HiveType& row = call.rows.type.children[0];
  if (!call.row_is_struct) call.columns.push_back({"col", row});
  for (std::size_t i = 0; call.row_is_struct && i < row.children.size(); ++i) {
    call.columns.push_back({row.field_names[i], row.children[i]});
  }
  return call;
}

}  // namespace forage::hiveql
