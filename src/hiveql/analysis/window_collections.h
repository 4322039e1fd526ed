#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hiveql/analysis/columns.h"
#include "hiveql/functions/functions.h"

namespace forage::hiveql {

class Analysis;

// The result of collect_list() or collect_set() under OVER.
struct WindowCollection {
  ColumnId column = 0;
  Typed value;
  AggregateOptions options;  // With DISTINCT for a set.
  bool spans_partition = false;
  ColumnSet input_columns;  // Those that the window's step can read.
  int direction = 0;        // After sort_array(): 1 or -1.
};

// A function of a collection. No plan lists it: any step that has the collection can give it.
struct DerivedColumn {
  ColumnId collection = 0;
  std::string window_sql;  // For the step that makes the collection.
  std::string plain_sql;   // From the collection's column, for a step that groups by it.
  std::optional<ColumnId> shared_source;  // Where the collection is a column of a SharedStep.
};

// A window gives each row a whole collection, which a later sort or join would copy for each. So
// size(), [], array_contains() and sort_array() of one are computed in the window's own step,
// however far above they stand. The collection itself is then often not needed.
class WindowCollections {
 public:
  explicit WindowCollections(Analysis& analysis) : analysis_(analysis) {}

  void Add(WindowCollection collection);
  // Notes a column of a SharedStep.
  void AddCopy(ColumnId copy, ColumnId source);

  // Gives `call`, or its equal from a derived column. A subscript is named "[]".
  Typed Simplified(std::string_view function, const std::vector<Typed>& arguments, Typed call);

  const std::map<ColumnId, DerivedColumn>& derived() const { return derived_; }

 private:
  Typed Derive(ColumnId collection, const Typed& in_window, const Typed& call);
  ColumnId AddDerived(DerivedColumn column, const HiveType& type);

  Analysis& analysis_;
  std::map<std::string, WindowCollection> by_sql_;
  std::map<ColumnId, ColumnId> copy_sources_;
  std::map<ColumnId, DerivedColumn> derived_;
};

}  // namespace forage::hiveql
