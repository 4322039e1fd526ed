#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hiveql/functions/functions.h"

// What the translator knows of users' Java functions. The engine loads and runs them.
namespace forage::hiveql {

// Under this name, which no database can have, a resolver finds Hive's class for reflect.
inline constexpr std::string_view kHivesOwnDatabase = "hive:";

// How the kernel of each JavaCall starts.
inline constexpr std::string_view kJavaKernelPrefix = "java-";

struct JavaCallRequest {
  std::vector<Typed> arguments;
  bool has_star = false;
  bool is_outer = false;
  bool is_distinct = false;
  bool is_window = false;
  // The aggregate gets each group as a list, and never merges parts of one.
  bool takes_whole_groups = false;
  // Its rows come sorted, and the function may count on seeing them so.
  bool follows_sort = false;
};

// A function with the types of its arguments. The engine can run it for as long as this lives.
struct JavaCall {
  virtual ~JavaCall() = default;

  // For CallNative(), which may add a blank and a number to tell one use from another.
  std::string kernel;
  // The positions of the arguments that the kernel takes. The function has the constants already.
  std::vector<std::size_t> passed;
  HiveType result;  // For a table function, an array of structs.
  bool is_deterministic = true;
  // One instance must see all the rows, in their order.
  bool needs_one_thread = false;
  // The table function's kernel takes two more arguments: whether the row is a real one, and
  // whether it is the last.
  bool may_forward_on_close = false;
};

struct JavaFunction {
  virtual ~JavaFunction() = default;

  // Throws if the function refuses the arguments.
  virtual std::shared_ptr<const JavaCall> Bind(const JavaCallRequest& request) const = 0;

  std::string database;  // Empty unless it is permanent.
  FunctionKind kind = FunctionKind::kScalar;
  // From its @Description, with _FUNC_ for its name.
  std::string summary;
  std::string details;
};

}  // namespace forage::hiveql
