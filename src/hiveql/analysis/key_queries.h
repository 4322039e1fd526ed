#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hiveql/analysis/key_tracer.h"
#include "hiveql/analysis/translator.h"

namespace forage::hiveql {

// Gathers a statement's key queries while its SQL is written.
class KeyQueries {
 public:
  WrittenPlans& written() { return written_; }
  // `from` is the plan's SQL, which gives `columns`.
  void AddWritten(const Plan& plan, const std::string& from, ColumnSet columns,
                  Predicate predicate);

  // A condition of the plan's top step, with key tests beside each of its JoinComparisons.
  Predicate WithKeyTests(const Predicate& condition, const Plan& plan);

  // As TranslatedQuery::key_queries, once all is written. `with_shared` puts the shared plans that
  // a SELECT reads before it.
  std::vector<std::shared_ptr<const KeyQuery>> Finish(
      const std::vector<QueryScan>& scans, const std::vector<HiveType>& types,
      const std::function<std::string(const std::string& select)>& with_shared) const;

 private:
  struct Entry {
    KeySource source;
    KeyQuery query;  // It has no parts yet.
  };

  // Knows nothing unless the comparison's left side is computed from the step's inputs.
  Predicate NewKeyTest(const JoinComparison& comparison, const Plan& plan);

  WrittenPlans written_;
  std::vector<Entry> entries_;
};

// As QueryScan::runtime_pruning, for a predicate with key tests.
std::shared_ptr<const RuntimePruning> PruningByKeys(const ScanStep& scan, const Predicate& above);

// The same, for the scan right under a plan that computes only the min() or the max() of a
// partition column. Null for any other plan.
std::shared_ptr<const RuntimePruning> PruningToExtreme(const Plan& plan);

}  // namespace forage::hiveql
