#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "hiveql/analysis/translator.h"
#include "hiveql/functions/typed.h"

namespace forage::hiveql {

class Analysis;

using Macros = std::map<std::string, std::shared_ptr<const Macro>>;

// A function that CREATE TEMPORARY MACRO defines by an expression.
struct Macro {
  std::string name;
  Schema parameters;
  Expression body;
  std::string body_text;

  // DefineMacro() fills in the rest.
  HiveType result;
  // The macros that the body calls, as they were then. So no macro can call itself.
  Macros callees;
  // The body's count of names, literals, operators and calls, with its callees' bodies in place.
  std::size_t size = 0;
};

// Checks the parameters and the body.
std::shared_ptr<const Macro> DefineMacro(Macro macro, NameResolver& resolver);

// The macro that a call of this name means, or null. `caller` is the macro that holds the call, if
// one does.
std::shared_ptr<const Macro> FindCalledMacro(Analysis& analysis, const Macro* caller,
                                             const std::string& name);

// Each argument is cast to its parameter's type, and has one value however often the body uses it.
Typed CallMacro(Analysis& analysis, const Macro& macro, std::vector<Typed> arguments);

// Such as "twice(x int) -> int", and the body on a second line.
std::string DescribeMacro(const Macro& macro);

}  // namespace forage::hiveql
