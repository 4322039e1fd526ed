#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "engine/aggregates/aggregate_function.h"
#include "engine/aggregates/stored_vector.h"
#include "engine/aggregates/value_order.h"

// DuckDB would copy a frame's list of values for every row. Instead, the aggregate `partition`
// stores each partition's values once and gives its rows a handle, by which a kernel finds them.
namespace forage::engine {

// One column of one partition of a window. Any thread may read it.
class WindowPartition {
 public:
  // With its NULLs, which are not stored.
  std::size_t row_count() const { return stored_.size() + null_rows_.size(); }
  // How many of the first `rows` rows have a value.
  std::size_t CountValues(std::size_t rows) const;
  const VectorReader& values() const { return *values_; }
  // Sorts on first use.
  const ValueOrder& Order() const;

 private:
  friend class PartitionAggregate;

  WindowPartition(const HiveType& type, std::string_view first_key)
      : stored_(type), first_key_(first_key) {}

  StoredVector stored_;
  std::vector<std::uint32_t> null_rows_;
  // Each thread stores a run of the rows. These chain and order the runs until they are joined.
  std::unique_ptr<WindowPartition> next_run_;
  std::string first_key_;
  std::optional<VectorReader> values_;
  mutable std::once_flag sorted_;
  mutable std::optional<ValueOrder> order_;
};

// The partitions that DuckDB finishes together.
struct PartitionBatch {
  std::vector<std::unique_ptr<WindowPartition>> partitions;
  std::atomic<std::size_t> unread_rows = 0;
};

// Finds the partition of each row. A batch is freed when all its rows have been read, or else with
// the query, so no row may be read twice.
class PartitionReader {
 public:
  // Valid until the next call.
  const WindowPartition& Read(std::int64_t handle);
  // Counts the rows that were read since the last call.
  void Flush();

 private:
  std::int64_t batch_number_ = 0;
  std::shared_ptr<PartitionBatch> batch_;
  std::size_t read_rows_ = 0;
};

// It takes a value, and bytes that rise with the window's order and differ for each row. Its frame
// must be the whole partition, and its SELECT must also have a window with that ORDER BY. Then
// DuckDB gives each call sorted rows of one partition, and one state for them all.
std::unique_ptr<AggregateFunction> MakePartitionAggregate();

}  // namespace forage::engine
