#include "formats/parquet/leaf_shredder.h"

#include <utility>

#include "base/error.h"

namespace forage {

LeafShredder::LeafShredder(std::vector<const ColumnView*> path,
                           const parquet::ColumnDescriptor& stored)
    : path_(std::move(path)) {
  for (const parquet::schema::Node* node = stored.schema_node().get(); node->parent() != nullptr;
       node = node->parent()) {
    if (!node->is_repeated()) nodes_.insert(nodes_.begin(), node);
  }
}

void LeafShredder::Shred(std::int64_t begin, std::int64_t end) {
  definitions.clear();
  repetitions.clear();
  value_rows.clear();
  if (path_.size() > 1 || (nodes_[0]->is_required() && path_[0]->MayBeNull())) {
    for (std::int64_t row = begin; row < end; ++row) Visit(0, row, 0, 0, 0);
    return;
  }
  definitions.resize(end - begin);
  value_rows.resize(end - begin);
  std::size_t count = 0;
  for (std::int64_t row = begin; row < end; ++row) {
    const std::int16_t is_present = path_[0]->IsNull(row) ? 0 : 1;
    definitions[row - begin] = is_present;
    value_rows[count] = static_cast<std::int32_t>(row);
    count += is_present;
  }
  value_rows.resize(count);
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
    value_rows.push_back(static_cast<std::int32_t>(row));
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
  definitions.push_back(static_cast<std::int16_t>(defined));
  repetitions.push_back(static_cast<std::int16_t>(repeated));
}

}  // namespace forage
