#include "formats/parquet/leaf_shredder.h"

#include <utility>

#include "base/error.h"

namespace forage {

void LeafShredder::Start(std::span<const ColumnView* const> path,
                         const parquet::ColumnDescriptor& stored) {
  path_ = path;
  stored_ = &stored;
  is_dense_ = path.size() == 1 && !path[0]->MayBeNull();
  nodes_.clear();
  for (const parquet::schema::Node* node = stored.schema_node().get(); node->parent() != nullptr;
       node = node->parent()) {
    if (!node->is_repeated()) nodes_.insert(nodes_.begin(), node);
  }
}

std::pair<std::int64_t, std::int64_t> LeafShredder::LeafRange(std::int64_t rows) const {
  std::pair<std::int64_t, std::int64_t> range = {0, rows};
  for (const ColumnView* column : path_.first(path_.size() - 1)) {
    if (column->kind() == TypeKind::kStruct) continue;
    if (range.first == range.second) break;
    range = {column->Begin(range.first), column->End(range.second - 1)};
  }
  return range;
}

void LeafShredder::Shred(std::int64_t begin, std::int64_t end) {
  begin_ = begin;
  end_ = end;
  if (is_dense_) return;
  definitions_.clear();
  repetitions_.clear();
  value_rows_.clear();
  if (path_.size() > 1 || nodes_[0]->is_required()) {
    for (std::int64_t row = begin; row < end; ++row) Visit(0, row, 0, 0, 0);
    return;
  }
  definitions_.resize(end - begin);
  value_rows_.resize(end - begin);
  const ColumnView column = *path_[0];
  std::size_t count = 0;
  for (std::int64_t row = begin; row < end; ++row) {
    const std::int16_t is_present = column.IsNull(row) ? 0 : 1;
    definitions_[row - begin] = is_present;
    value_rows_[count] = static_cast<std::int32_t>(row);
    count += is_present;
  }
  value_rows_.resize(count);
}

void LeafShredder::Visit(std::size_t depth, std::int64_t row, int defined, int repeated,
                         int lists_above) {
  const ColumnView& column = *path_[depth];
  const bool is_required = nodes_[depth]->is_required();
  if (column.IsNull(row)) {
    if (!is_required) return Emit(defined, repeated);
    const bool is_key = depth > 0 && path_[depth - 1]->kind() == TypeKind::kMap;
    throw Error({.cause = is_key ? "Parquet cannot store a map with a NULL key"
                                 : nodes_[depth]->name() + " cannot be NULL"});
  }
  if (!is_required) ++defined;
  if (depth + 1 == path_.size()) {
    Emit(defined, repeated);
    value_rows_.push_back(static_cast<std::int32_t>(row));
  } else if (column.kind() == TypeKind::kStruct) {
    Visit(depth + 1, row, defined, repeated, lists_above);
  } else if (column.Begin(row) == column.End(row)) {
    Emit(defined, repeated);
  } else {
    for (std::int32_t item = column.Begin(row); item < column.End(row); ++item) {
      Visit(depth + 1, item, defined + 1, item == column.Begin(row) ? repeated : lists_above + 1,
            lists_above + 1);
    }
  }
}

void LeafShredder::Emit(int defined, int repeated) {
  definitions_.push_back(static_cast<std::int16_t>(defined));
  repetitions_.push_back(static_cast<std::int16_t>(repeated));
}

}  // namespace forage
