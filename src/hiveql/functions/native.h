#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hiveql/functions/typed.h"

// Where DuckDB has nothing with Hive's meaning, the SQL calls a kernel of the engine. The call's
// name spells out its Hive types, so the engine registers just the forms that a query uses.
namespace forage::hiveql {

struct NativeSignature {
  std::string name;  // As in the SQL, without its quotes.
  std::string kernel;
  std::vector<HiveType> parameters;
  HiveType result;
  std::string constants;  // See CallNativeWithConstants().
};

Typed CallNative(std::string_view kernel, const std::vector<Typed>& arguments, HiveType result);

// For a kernel that prepares a large constant once. As an argument, DuckDB would copy it for each
// batch of rows, so it goes in a comment. It may hold no quote, parenthesis, asterisk or slash.
Typed CallNativeWithConstants(std::string_view kernel, std::string_view constants,
                              const std::vector<Typed>& arguments, HiveType result);

// Each once.
std::vector<NativeSignature> FindNativeCalls(std::string_view sql);

// An expression whose SQL holds that of `parts`.
Typed Composed(std::string sql, HiveType type, const std::vector<Typed>& parts);

// "a, b, c".
std::string SqlListOf(const std::vector<Typed>& values, std::string_view separator = ", ");

}  // namespace forage::hiveql
