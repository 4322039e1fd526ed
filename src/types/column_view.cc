#include "types/column_view.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

namespace forage {

ColumnView::ColumnView(const HiveType& type, const arrow::ArrayData& array,
                       std::int64_t parent_offset)
    : type_(&type),
      kind_(type.kind),
      may_be_null_(kind_ == TypeKind::kVoid || array.MayHaveNulls()),
      offset_(array.offset + parent_offset) {
  const auto buffer = [&](std::size_t index) -> const std::uint8_t* {
    return index < array.buffers.size() && array.buffers[index] ? array.buffers[index]->data()
                                                                : nullptr;
  };
  validity_ = buffer(0);
  values_ = buffer(1);
  if (buffer(2) != nullptr) bytes_ = reinterpret_cast<const char*>(buffer(2));

  // Arrow keeps a map's keys and values one level down, in a struct of entries.
  const arrow::ArrayData& parent = kind_ == TypeKind::kMap ? *array.child_data[0] : array;
  const std::int64_t child_offset = kind_ == TypeKind::kStruct ? offset_
                                    : kind_ == TypeKind::kMap  ? parent.offset
                                                               : 0;
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    children_.emplace_back(type.children[i], *parent.child_data[i], child_offset);
  }
}

std::vector<ColumnView> ViewColumns(const Schema& schema, const arrow::RecordBatch& batch,
                                    std::size_t first_column) {
  std::vector<ColumnView> views;
  views.reserve(schema.size());
  for (std::size_t i = 0; i < schema.size(); ++i) {
    views.emplace_back(schema[i].type, *batch.column_data()[first_column + i]);
  }
  return views;
}

}  // namespace forage
