#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/callback_failures.h"
#include "engine/duckdb_api.h"
#include "types/stream.h"

namespace forage::engine {

// Rows for DuckDB to read, as often as it likes, on a thread for each split.
struct Relation {
  Schema schema;  // Under the names that the SQL uses.
  std::size_t split_count = 1;
  // Batches of just these columns, with valid UTF-8 in their text.
  std::function<std::unique_ptr<BatchReader>(std::size_t split,
                                             const std::vector<std::size_t>& columns)>
      open;
  std::optional<std::int64_t> estimated_rows;
};

class OneBatchReader : public BatchReader {
 public:
  explicit OneBatchReader(Batch batch) : batch_(std::move(batch)) {}
  Batch Next() override { return std::exchange(batch_, nullptr); }

 private:
  Batch batch_;
};

// The rows of whichever batch `*slot` holds when a query starts.
Relation RelationOverBatch(Schema schema, const Batch* slot);

// Makes `function`() a table function, and returns the SELECT that reads it.
std::string RegisterRelation(duckdb_connection connection, const std::string& function,
                             Relation relation, CallbackFailures& failures);

}  // namespace forage::engine
