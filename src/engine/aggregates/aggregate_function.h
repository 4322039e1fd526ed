#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/callback_failures.h"
#include "engine/vectors.h"
#include "hiveql/functions/native.h"

namespace forage::engine {

// An aggregate of DuckDB's. Its threads share one instance, and each has states of its own, which
// start as zeroed memory.
class AggregateFunction {
 public:
  using States = std::span<const duckdb_aggregate_state>;

  AggregateFunction() = default;
  AggregateFunction(const AggregateFunction&) = delete;
  AggregateFunction& operator=(const AggregateFunction&) = delete;
  virtual ~AggregateFunction() = default;

  virtual std::size_t StateBytes() const = 0;
  // `states` has one for each row. Under OVER or with an ORDER BY of its own, DuckDB may give just
  // one for all rows, and does not say so.
  virtual void Update(const std::vector<VectorReader>& in,
                      const duckdb_aggregate_state* states) = 0;
  virtual void Combine(States sources, States targets) = 0;
  virtual void Finalize(States states, VectorWriter& out, Row first) = 0;
  // Null if the states own nothing.
  virtual duckdb_aggregate_destroy_t Destructor() const { return nullptr; }
};

template <typename State>
State& StateOf(duckdb_aggregate_state state) {
  return *reinterpret_cast<State*>(state);
}

// The failures must outlive the database.
void RegisterAggregateFunction(duckdb_connection connection, hiveql::NativeSignature signature,
                               std::unique_ptr<AggregateFunction> function,
                               CallbackFailures& failures);

}  // namespace forage::engine
