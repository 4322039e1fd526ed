#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "hiveql/analysis/key_queries.h"
#include "hiveql/analysis/plan.h"
#include "hiveql/analysis/stages.h"
#include "hiveql/analysis/translator.h"
#include "hiveql/analysis/window_collections.h"

namespace forage::hiveql {

// Writes the plans of one statement as SQL. It leaves out the columns that nothing reads, and
// notes each scan's columns and partitions on the way down.
class SqlWriter {
 public:
  // All but `allowed` must outlive it, and may grow.
  SqlWriter(const std::vector<HiveType>& column_types, const ColumnSet& narrow_columns,
            const std::map<ColumnId, DerivedColumn>& derived, Shortcuts allowed)
      : column_types_(column_types),
        narrow_columns_(narrow_columns),
        derived_(derived),
        allowed_(allowed) {}

  // Takes the plan of a view or a WITH query, and gives its SharedStep::index.
  std::size_t Share(Plan plan);

  // A SELECT of these columns under their positional names, none of them narrow.
  std::string Write(Plan plan, const std::vector<ColumnId>& columns);
  // The same in parentheses, for a subquery in an expression.
  std::string WriteSubquery(Plan plan, const std::vector<ColumnId>& columns);
  std::string WriteScalarSubquery(Plan plan, ColumnId column);

  // Gives the stage its relation, and returns that name. Its input is what a Write() gave.
  std::string AddStage(QueryStage stage);
  std::string NewRecursionName(const Position& position);

  // After the last Write(), which gave `select`: fills in the query's SQL, scans and stages.
  void Finish(const std::string& select, TranslatedQuery& query);
  std::size_t scan_count() const { return scans_.size(); }
  const Shortcuts& taken() const { return taken_; }

 private:
  // What the steps above want of a plan.
  struct Demand {
    ColumnSet columns;
    Predicate predicate;
  };

  struct SharedPlan {
    Plan plan;
    ColumnSet columns;
    std::vector<Predicate> uses;
    std::string sql;
  };

  // Puts the shared plans that `select` reads before it.
  std::string WithShared(const std::string& select) const;

  std::string WriteSelect(const Plan& plan, const std::vector<ColumnId>& columns,
                          const Predicate& above);

  // Null for a column that the step passes on.
  const std::string* DefinitionOf(ColumnId column, const SelectStep& select) const;

  // These give what may follow FROM.
  std::string WritePlan(const Plan& plan, Demand demand);
  std::string WriteStep(const ValuesStep& values, const Plan& plan, const Demand& demand);
  std::string WriteStep(const ScanStep& scan, const Plan& plan, const Demand& demand);
  std::string WriteStep(const SelectStep& select, const Plan& plan, const Demand& demand);
  std::string WriteStep(const JoinStep& join, const Plan& plan, const Demand& demand);
  std::string WriteStep(const SetStep& set, const Plan& plan, const Demand& demand);
  std::string WriteStep(const SharedStep& use, const Plan& plan, const Demand& demand);
  static std::string WriteStep(const NamedStep& named, const Plan& plan, const Demand& demand);

  const std::vector<HiveType>& column_types_;
  const ColumnSet& narrow_columns_;
  const std::map<ColumnId, DerivedColumn>& derived_;
  Shortcuts allowed_;
  Shortcuts taken_;
  std::vector<SharedPlan> shared_;  // Each after those that it uses.
  std::deque<Plan> written_plans_;  // The key queries refer to them.
  KeyQueries keys_;
  std::vector<QueryScan> scans_;
  std::vector<QueryStage> stages_;
  std::vector<Position> recursions_;
};

}  // namespace forage::hiveql
