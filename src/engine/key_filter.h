#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/duck_db.h"
#include "engine/query_input.h"
#include "hiveql/analysis/runtime_pruning.h"

namespace forage::engine {

// Answers the key tests of one predicate, where that is cheap enough. The keys come from the very
// files that the query will read.
class KeyFilter {
 public:
  // How much may be read for a test, in the unit of QueryInput::ReadCost().
  struct Budget {
    std::int64_t for_all = 0;
    // A subquery that gives one value is nearly sure to prune, so it may cost more.
    std::int64_t for_scalar = 0;
  };

  // `inputs` has those that are open, by their scans' numbers. All must outlive this.
  KeyFilter(const hiveql::TranslatedQuery& query, const std::map<std::size_t, QueryInput*>& inputs,
            const hiveql::Predicate& predicate, Budget budget);

  bool HasTests() const { return !chosen_.empty(); }
  // What the tests read.
  const std::set<QueryInput*>& sources() const { return sources_; }
  std::int64_t cost() const { return cost_; }

  // These need the sources' relations.
  // The predicate, with a subquery for each key test.
  std::string Sql() const;
  // The predicate, with comparisons to constants in place of the key tests.
  hiveql::Predicate WithConstants(DuckDb& duckdb) const;

 private:
  struct Keys {
    std::string select;  // Of one column, `key`.
    std::set<std::size_t> scans;
    std::int64_t cost = 0;
  };

  // Nothing if the query reads a scan that is not open, or costs more. `enclosing` has the key
  // queries whose own tests have led to it.
  std::optional<Keys> Write(std::size_t number, std::int64_t cost_max,
                            std::vector<std::size_t> enclosing) const;
  std::string SqlWith(const hiveql::Predicate& predicate,
                      const std::map<std::size_t, Keys>& keys) const;

  const hiveql::TranslatedQuery& query_;
  const std::map<std::size_t, QueryInput*>& inputs_;
  const hiveql::Predicate& predicate_;
  std::map<std::size_t, Keys> chosen_;
  std::set<QueryInput*> sources_;
  std::int64_t cost_ = 0;
};

}  // namespace forage::engine
