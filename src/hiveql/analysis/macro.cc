#include "hiveql/analysis/macro.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"

namespace forage::hiveql {
namespace {

// A macro that calls another twice doubles it, so thirty of them would never finish.
constexpr std::size_t kMacroSizeMax = 20'000;

// A macro's body as SQL, in which a column stands for each parameter.
struct BoundMacro {
  std::vector<ColumnId> parameters;
  Typed body;
};

BoundMacro BindMacro(Analysis& analysis, const Macro& macro) {
  BoundMacro bound;
  std::vector<NamedColumn> columns;
  for (const Column& parameter : macro.parameters) {
    bound.parameters.push_back(analysis.NewColumn(parameter.type));
    columns.push_back({.name = parameter.name, .id = bound.parameters.back()});
  }
  const Scope scope(std::move(columns));
  const Surroundings surroundings;
  bound.body = Binder(analysis, surroundings, {.name = "a macro", .scope = &scope, .macro = &macro})
                   .Bind(macro.body);
  return bound;
}

void NoteCallees(const Expression& expression, NameResolver& resolver, Macro& macro) {
  if (expression.query) {
    throw ErrorAt(expression.position, "a subquery is not allowed in a macro",
                  "pass the subquery to the macro as an argument");
  }
  ++macro.size;
  const bool is_call = expression.kind == ExpressionKind::kCall;
  if (auto callee = is_call ? resolver.FindMacro(expression.text) : nullptr) {
    macro.size += callee->size;
    macro.callees.emplace(expression.text, std::move(callee));
  }
  for (const Expression& operand : expression.operands) NoteCallees(operand, resolver, macro);
}

Typed WithArguments(const BoundMacro& bound, const std::vector<Typed>& arguments) {
  std::vector<Typed> parts = arguments;
  parts.push_back(bound.body);
  const auto argument_sql = [&](ColumnId column) {
    const auto parameter = std::ranges::find(bound.parameters, column);
    return std::optional(arguments.at(parameter - bound.parameters.begin()).sql);
  };
  return Composed(*ReplaceColumns(bound.body.sql, argument_sql), bound.body.type, parts);
}

// Whether the argument's SQL may be copied to each of its uses, where pruning and DuckDB's
// optimizer can see it.
bool CanCopyArgument(const Typed& argument, std::size_t uses) {
  constexpr std::size_t kCopiedBytesMax = 4096;
  // Even one use may be in a lambda, which runs for each element and takes no subquery.
  if (!argument.deterministic || argument.sql.find("(SELECT ") != std::string::npos) return false;
  return uses <= 1 || AsColumn(argument.sql) || argument.sql.size() * uses <= kCopiedBytesMax;
}

}  // namespace

std::shared_ptr<const Macro> DefineMacro(Macro macro, NameResolver& resolver) {
  std::set<std::string> names;
  for (const Column& parameter : macro.parameters) {
    if (names.insert(parameter.name).second) continue;
    throw Error({.cause = "two parameters are named " + Quoted(parameter.name)});
  }
  NoteCallees(macro.body, resolver, macro);
  if (macro.size > kMacroSizeMax) {
    throw Error({.cause = fmt::format("with the macros that it calls, {} has over {} terms",
                                      Quoted(macro.name), WithThousands(kMacroSizeMax)),
                 .fix = "compute some of them in a subquery, and pass the results"});
  }
  Analysis analysis(&resolver);
  macro.result = BindMacro(analysis, macro).body.type;
  return std::make_shared<const Macro>(std::move(macro));
}

std::shared_ptr<const Macro> FindCalledMacro(Analysis& analysis, const Macro* caller,
                                             const std::string& name) {
  if (caller != nullptr) {
    const auto callee = caller->callees.find(name);
    return callee == caller->callees.end() ? nullptr : callee->second;
  }
  // A view means the same in every session, even in one whose macro hides a function.
  const bool in_view =
      std::ranges::any_of(analysis.views(), [](const auto& view) { return !view.second; });
  return in_view || !analysis.resolver() ? nullptr : analysis.resolver()->FindMacro(name);
}

Typed CallMacro(Analysis& analysis, const Macro& macro, std::vector<Typed> arguments) {
  if (arguments.size() != macro.parameters.size()) {
    throw Error({.cause = fmt::format("the macro {} takes {}, but this gives {}", macro.name,
                                      Counted(std::ssize(macro.parameters), "argument"),
                                      arguments.size())});
  }
  const BoundMacro bound = BindMacro(analysis, macro);
  if (arguments.empty()) return bound.body;

  const std::vector<ColumnId> uses = MentionedColumns(bound.body.sql);
  bool can_copy = true;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    try {
      arguments[i] = Cast(arguments[i], macro.parameters[i].type);
    } catch (const Error& error) {
      throw Error({.cause = fmt::format("argument {} of the macro {}: {}", i + 1, macro.name,
                                        error.text().cause)});
    }
    can_copy &= CanCopyArgument(arguments[i], std::ranges::count(uses, bound.parameters[i]));
  }
  if (can_copy) return WithArguments(bound, arguments);

  const Typed all = MakeStruct(ColumnNames(macro.parameters), arguments);
  const std::string name = fmt::format("arguments_{}", bound.parameters.front());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = Field({name, all.type}, macro.parameters[i].name);
  }
  return WithValueNamed(name, all, WithArguments(bound, arguments));
}

std::string DescribeMacro(const Macro& macro) {
  std::vector<std::string> parameters;
  parameters.reserve(macro.parameters.size());
  for (const Column& parameter : macro.parameters) {
    parameters.push_back(parameter.name + ' ' + parameter.type.ToString());
  }
  return fmt::format("{}({}) -> {}\nA temporary macro: {}", macro.name, Join(parameters, ", "),
                     macro.result.ToString(), macro.body_text);
}

}  // namespace forage::hiveql
