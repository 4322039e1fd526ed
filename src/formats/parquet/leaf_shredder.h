#pragma once

#include <parquet/schema.h>

#include <cstdint>
#include <vector>

#include "types/column_view.h"

namespace forage {

// Flattens the way from a top column down to one leaf into Parquet's definition and repetition
// levels.
class LeafShredder {
 public:
  LeafShredder(std::vector<const ColumnView*> path, const parquet::ColumnDescriptor& stored);

  void Shred(std::int64_t begin, std::int64_t end);

  const ColumnView& leaf() const { return *path_.back(); }

  std::vector<std::int16_t> definitions;
  std::vector<std::int16_t> repetitions;
  std::vector<std::int32_t> value_rows;

 private:
  void Visit(std::size_t depth, std::int64_t row, int defined, int repeated, int lists_above);
  void Emit(int defined, int repeated);

  std::vector<const ColumnView*> path_;
  std::vector<const parquet::schema::Node*> nodes_;  // One for each column of the path.
};

}  // namespace forage
