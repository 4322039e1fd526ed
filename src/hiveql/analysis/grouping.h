#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "hiveql/analysis/analyzer.h"

namespace forage::hiveql {

// The keys and aggregates of one GROUP BY or SELECT DISTINCT.
class Grouping {
 public:
  // `scope` holds the columns before grouping. Both must outlive it.
  Grouping(Analysis& analysis, const Scope& scope) : analysis_(analysis), scope_(scope) {}

  // `key` holds the value of `expression`, which must outlive it too, or of the column `before`.
  void AddKey(const Expression& expression, ColumnId key);
  void AddColumnKey(ColumnId before, ColumnId key);
  // After the keys.
  void SetRollup() { sets_sql_ = "ROLLUP (" + ColumnsSql(keys_) + ')'; }
  void SetCube(const Position& position);
  void SetSets(const std::vector<std::vector<ColumnId>>& sets);

  // Computes an aggregate's argument once for each row, in a step before the grouping.
  Typed AddArgument(Typed argument);
  Typed AddAggregate(Typed aggregate);

  std::optional<ColumnId> FindKey(const Expression& expression) const;
  std::optional<ColumnId> FindKey(ColumnId before) const;
  // The columns from before grouping that are keys.
  ColumnSet KeyColumns() const;
  // After grouping.
  Typed KeyValue(ColumnId key) const;

  // An int with a bit for each key, the first highest, that is set where the row sums over it.
  Typed SummedOver(const std::vector<ColumnId>& keys);
  // Nothing without ROLLUP, CUBE or GROUPING SETS.
  std::optional<Typed> GroupingId();

  void ApplyTo(Plan& plan);

 private:
  void NoteKey(ColumnId key);
  void QualifyNamesIn(const Expression& expression) const;
  bool AreSame(const Expression& left, const Expression& right) const;

  Analysis& analysis_;
  const Scope& scope_;
  std::vector<ColumnId> keys_;  // Without repeats.
  std::map<ColumnId, ColumnId> keys_by_column_;
  std::vector<std::pair<const Expression*, ColumnId>> keys_by_expression_;
  ColumnSet keys_in_no_set_;
  std::string sets_sql_;
  Definitions arguments_;
  Definitions aggregates_;
};

// A view's text gives a bare name its table's alias, so that another table's new column can neither
// make it ambiguous nor take its place.
void QualifyInViewText(Analysis& analysis, const Scope& scope, const Expression& reference,
                       const NamedColumn& column);

// Whether it calls an aggregate outside its subqueries; with `or_window`, a window function too.
bool HasAggregate(Analysis& analysis, const Expression& expression, bool or_window = false);

}  // namespace forage::hiveql
