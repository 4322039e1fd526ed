#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/bound_window.h"
#include "hiveql/analysis/grouping.h"
#include "hiveql/analysis/window_calls.h"
#include "hiveql/functions/functions.h"

namespace forage::hiveql {

class JoinOperands;

// The window of a call whose arguments are being bound.
struct EnclosingWindow {
  WindowCalls* calls = nullptr;
  const Expression* call = nullptr;
};

// What the expressions of one clause may use. All of it must outlive the Binder.
struct Clause {
  std::string_view name;  // For messages: "WHERE".
  const Scope* scope = nullptr;
  // When set, a column may be used only in a key or an aggregate.
  Grouping* grouping = nullptr;
  bool follows_distinct = false;  // Then `grouping` holds the select list, and takes no more.
  WindowCalls* windows = nullptr;
  // The order in which the rows arrive, which collect_list() and unsorted windows keep.
  const std::vector<SortColumn>* row_order = nullptr;
  // The select list, whose names ORDER BY prefers to the scope's.
  const Scope* outputs = nullptr;
  // The select list's aliases, which HAVING falls back on.
  const std::map<std::string, const Expression*>* aliases = nullptr;
  // When set, each subquery becomes a column defined here, for where DuckDB takes no subquery.
  Definitions* subqueries = nullptr;
  // When set, it computes the tests' operands before the join.
  JoinOperands* join_operands = nullptr;
  // When set, lag() and lead() need no OVER of their own.
  std::optional<EnclosingWindow> enclosing_window;
  const Macro* macro = nullptr;  // Whose body this is.
  const std::map<std::string, Typed>* lambda_parameters = nullptr;
};

// Resolves the names in expressions, and gives their types and SQL.
class Binder {
 public:
  Binder(Analysis& analysis, const Surroundings& surroundings, Clause clause)
      : analysis_(analysis), surroundings_(surroundings), clause_(clause) {}

  Typed Bind(const Expression& expression);
  Typed BindColumn(const NamedColumn& column, const Position& position) const;
  BoundCondition BindCondition(const Expression& expression);
  // A whole WHERE or HAVING of a SELECT, which may also be a column that casts to a boolean.
  BoundCondition BindFilter(const Expression& expression);
  // With each star spelled out.
  std::vector<Typed> BindArguments(const Expression& call);

 private:
  Binder With(Clause clause) const { return {analysis_, surroundings_, clause}; }

  std::optional<Typed> FindReference(const Expression& reference) {
    return FindReference(reference, *this);
  }
  // `user` holds the reference: this binder, or that of a subquery inside it.
  std::optional<Typed> FindReference(const Expression& reference, const Binder& user);
  std::optional<Typed> FindLocalReference(const Expression& reference, const Binder& user);
  // Whether a table alias of `owner`, which is this binder or an outer one, means another thing
  // here.
  bool HidesAlias(const std::string& alias, const Binder& owner) const;
  Typed BindField(const Expression& field);
  Typed BindOperation(const Expression& expression);
  Typed BindCase(const Expression& expression);
  std::vector<Typed> BindOperands(const Expression& expression);
  // With `null_means_false`, the caller does not tell the two apart, so the test may give either.
  Typed BindTest(const Expression& expression, Predicate& predicate, bool null_means_false);

  // In bind_subquery.cc. A caller for which NULL means false passes `implied`, and gets what holds
  // wherever an IN or an EXISTS does.
  Typed BindSubquery(const Expression& expression, Predicate* implied = nullptr);
  Typed BindSubqueryInPlace(const Expression& expression, Predicate* implied);

  // In bind_call.cc.
  Typed BindCall(const Expression& call);
  Typed BindFilteredCall(const Expression& call, const Expression& filter);
  Typed BindAggregate(const Expression& call, const Expression* filter = nullptr);
  Typed BindGroupingCall(const Expression& call);

  // In bind_builtin.cc.
  Typed BindBuiltinCall(const Expression& call);
  Typed BindStructForJson(const Expression& call);
  Lambda BindLambda(const Expression& written);
  std::optional<Typed> FindLambdaParameter(const Expression& call) const;

  // In bind_window.cc.
  Typed BindWindowCall(const Expression& call, const Expression* filter = nullptr);
  Typed BindNestedOffset(const Expression& call);
  BoundWindow BindWindow(std::string_view function, const Window& window, WindowCalls& windows);

  Analysis& analysis_;
  const Surroundings& surroundings_;
  Clause clause_;
};

// The test `left = right`.
Predicate EqualityTest(const Typed& equality, const Typed& left, const Typed& right);

// The item that a key such as the 2 of ORDER BY 2 counts, from 1.
std::optional<std::size_t> AsItemNumber(const Expression& key);

// Binds DISTRIBUTE BY and the sort keys, adding to `definitions` those that are not yet columns.
std::vector<SortColumn> BindOrder(Analysis& analysis, Binder& binder, const Query& query,
                                  const std::vector<NamedColumn>& outputs,
                                  Definitions& definitions);

}  // namespace forage::hiveql
