#pragma once

#include <memory>
#include <vector>

#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/java_function.h"

// Calls of Java functions, as DuckDB SQL. Each `call` is an expression of the kind kCall.
namespace forage::hiveql {

// Null if the call means another function, or none.
std::shared_ptr<const JavaFunction> FindCalledJava(Analysis& analysis, const Expression& call);
// Whether it calls reflect or java_method, of which only a few methods are built in.
bool IsReflection(const Expression& call);

// These three are as CallScalar(), CallAggregate() and CallTableFunction(), and take Java functions
// too. `is_sorted` says whether the rows come sorted.
Typed CallAnyScalar(Analysis& analysis, const Expression& call, const std::vector<Typed>& arguments,
                    bool is_sorted);
Typed CallAnyAggregate(Analysis& analysis, const Expression& call,
                       const std::vector<Typed>& arguments, const AggregateOptions& options);
// It may add steps to `input`.
TableCall CallAnyTableFunction(Analysis& analysis, Relation& input, const LateralView& view,
                               const std::vector<Typed>& arguments, bool is_lateral);

// AND or OR as a value. DuckDB computes every operand of that, so if one calls Java or can fail,
// this stops at the first that settles the result, as Hive does.
Typed ConnectInOrder(const std::vector<Typed>& operands, bool is_and);

// As AddFilter(), for a condition whose Java calls must see the rows in their sorted order.
void AddFilterOfSorted(Analysis& analysis, Plan& plan, const BoundCondition& where);

}  // namespace forage::hiveql
