#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/grouping.h"
#include "hiveql/functions/typed.h"

namespace forage::hiveql {

// The window functions of one SELECT.
struct WindowCalls {
  const std::vector<NamedWindow>* named = nullptr;
  Definitions definitions;
  // The columns that every call partitions by. Nothing before the first call.
  std::optional<ColumnSet> partition_columns;
  std::map<ColumnId, WindowKeys> row_numbers;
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
};

// Resolves the names in expressions, and gives their types and SQL.
class Binder {
 public:
  Binder(Analysis& analysis, const Surroundings& surroundings, Clause clause)
      : analysis_(analysis), surroundings_(surroundings), clause_(clause) {}

  Typed Bind(const Expression& expression);
  Typed BindColumn(const NamedColumn& column, const Position& position) const;
  BoundCondition BindCondition(const Expression& expression);
  // With each star spelled out.
  std::vector<Typed> BindArguments(const Expression& call);

 private:
  Binder With(Clause clause) const { return {analysis_, surroundings_, clause}; }

  std::optional<Typed> FindReference(const Expression& reference);
  std::optional<Typed> FindLocalReference(const Expression& reference);
  Typed BindField(const Expression& field);
  Typed BindOperation(const Expression& expression);
  Typed BindCase(const Expression& expression);
  Typed BindSubquery(const Expression& expression);
  std::vector<Typed> BindOperands(const Expression& expression);
  Typed BindTest(const Expression& expression, Predicate& predicate);

  // In bind_call.cc.
  Typed BindCall(const Expression& call);
  Typed BindAggregate(const Expression& call);
  Typed BindGroupingCall(const Expression& call);
  Typed BindWindowCall(const Expression& call);
  std::string BindWindow(const Expression& call, const std::vector<NamedWindow>& named,
                         WindowKeys& bound);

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
