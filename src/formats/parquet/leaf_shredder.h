#pragma once

#include <parquet/schema.h>

#include <cstdint>
#include <span>
#include <vector>

#include "types/column_view.h"

namespace forage {

// Flattens the way from a top column down to one leaf into Parquet's definition and repetition
// levels.
class LeafShredder {
 public:
  // Both must stay as they are until the next call.
  void Start(std::span<const ColumnView* const> path, const parquet::ColumnDescriptor& stored);
  // The leaf's rows that belong to the top column's first `rows`, which must be at least one.
  std::pair<std::int64_t, std::int64_t> LeafRange(std::int64_t rows) const;

  void Shred(std::int64_t begin, std::int64_t end);

  const ColumnView& leaf() const { return *path_.back(); }
  const parquet::ColumnDescriptor& stored() const { return *stored_; }

  // The rest is about the rows that were shredded last.
  // If true, each row is one value, and the levels are not listed.
  bool is_dense() const { return is_dense_; }
  std::span<const std::int16_t> definitions() const { return definitions_; }
  std::span<const std::int16_t> repetitions() const { return repetitions_; }
  std::int64_t entry_count() const { return is_dense_ ? end_ - begin_ : std::ssize(definitions_); }
  std::int64_t value_count() const { return is_dense_ ? end_ - begin_ : std::ssize(value_rows_); }
  std::int64_t first_value_row() const { return is_dense_ ? begin_ : value_rows_.front(); }
  std::int64_t last_value_row() const { return is_dense_ ? end_ - 1 : value_rows_.back(); }

  // Calls `visit` with each of the leaf's rows that holds a value.
  [[gnu::always_inline]] void ForEachValueRow(const auto& visit) const {
    if (is_dense_) {
      for (std::int64_t row = begin_, end = end_; row < end; ++row) visit(row);
    } else {
      for (const std::int32_t row : value_rows_) visit(row);
    }
  }

 private:
  void Visit(std::size_t depth, std::int64_t row, int defined, int repeated, int lists_above);
  void Emit(int defined, int repeated);

  std::span<const ColumnView* const> path_;
  const parquet::ColumnDescriptor* stored_ = nullptr;
  std::vector<const parquet::schema::Node*> nodes_;  // One for each column of the path.
  bool is_dense_ = false;
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  std::vector<std::int16_t> definitions_;
  std::vector<std::int16_t> repetitions_;
  std::vector<std::int32_t> value_rows_;
};

}  // namespace forage
