#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hiveql/functions/typed.h"

// Hive's built-in functions. Names are in lower case.
namespace forage::hiveql {

enum class FunctionKind {
  kScalar,
  kAggregate,  // Also works with OVER.
  kWindow,     // Needs OVER.
  kTable,
};

std::optional<FunctionKind> FindFunction(std::string_view name);
// Sorted.
std::vector<std::string> FunctionNames();
// Its forms, one a line, such as "substr(string, int[, int]) -> string". Empty for an unknown name.
std::string DescribeFunction(std::string_view name);

// Whether it comes from Hive 3, Hive 4 or Spark. A user's function of that name hides it.
bool IsLaterFunction(std::string_view name);

// Such as (x, i) -> x + i.
struct Lambda {
  std::vector<std::string> names;  // For each parameter, a name that no other SQL uses.
  std::function<Typed(const std::vector<Typed>&)> apply;
};

struct CallContext {
  std::string database;         // For current_database().
  std::vector<Lambda> lambdas;  // They follow the other arguments.
};

// An unknown name throws with a near one. CURRENT_DATE and CURRENT_TIMESTAMP are calls with no
// argument; EXTRACT(unit FROM x) is unit(x); FLOOR(x TO unit) is floor_unit(x).
Typed CallScalar(std::string_view name, const std::vector<Typed>& arguments,
                 const CallContext& context = {});

struct AggregateOptions {
  bool distinct = false;
  // The DuckDB SQL between the parentheses of OVER (...), which may be empty.
  std::optional<std::string> over;
  // Without OVER: the DuckDB sort keys of a sorted input, whose order collect_list() and
  // collect_set() must keep. Empty when the input is not sorted.
  std::string row_order;
  // The DuckDB SQL of FILTER's condition, or empty.
  std::string filter;
  // With OVER: each row's frame of a value, as the kernels named NAME_over take it. The result may
  // stand only once in the SQL.
  std::function<Typed(const Typed& value, bool distinct)> frame_of;
};

// The SQL for a sum of wider decimals uses each value several times.
inline constexpr int kPlainSumPrecisionMax = 28;

// An aggregate or a window function; count(*) has no arguments. The SQL may wrap DuckDB's
// aggregates in scalar calls, so add nothing after it.
Typed CallAggregate(std::string_view name, const std::vector<Typed>& arguments,
                    const AggregateOptions& options = {});

// The rows that a table function makes of one input row.
struct TableCall {
  // A DuckDB list with one element a row, for unnest(). NULL or empty for no rows.
  Typed rows;
  Schema columns;  // With Hive's default names.
  bool row_is_struct = true;

  // Column `index`, given the SQL that names one unnested element.
  Typed ColumnOf(std::string_view row_sql, std::size_t index) const;
};

// With `outer`, an input that makes no rows makes one of NULLs.
TableCall CallTableFunction(std::string_view name, const std::vector<Typed>& arguments,
                            bool outer = false);

}  // namespace forage::hiveql
