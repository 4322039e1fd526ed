#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/vectors.h"

namespace forage::engine {

// The stable order of a vector's rows by their values, none of which is NULL. A row's rank is its
// place in that order.
class ValueOrder {
 public:
  explicit ValueOrder(const VectorReader& values);

  const std::vector<std::uint32_t>& rows() const { return rows_; }
  std::size_t RankOf(Row row) const { return ranks_[row]; }

  // The nearest row before or after this one that has the same value.
  std::optional<Row> PreviousEqual(Row row) const {
    return repeats_[ranks_[row]] ? std::optional(rows_[ranks_[row] - 1]) : std::nullopt;
  }
  std::optional<Row> NextEqual(Row row) const {
    return repeats_[ranks_[row] + 1] ? std::optional(rows_[ranks_[row] + 1]) : std::nullopt;
  }

 private:
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> ranks_;
  std::vector<bool> repeats_;  // By rank, and one more: whether the value equals the one before.
};

}  // namespace forage::engine
