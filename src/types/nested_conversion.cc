#include "types/nested_conversion.h"

#include <arrow/array/data.h>
#include <arrow/type.h>

#include "base/error.h"
#include "base/text.h"
#include "types/arrow_form.h"
#include "types/column_builder.h"

namespace forage {
namespace {

std::shared_ptr<arrow::ArrayData> NullValues(const HiveType& type, std::int64_t count) {
  ColumnBuilder nulls(type);
  while (nulls.size() < count) nulls.AppendNull();
  return nulls.Finish();
}

// An inner value's position is not its row's number, so the error names only the column.
std::shared_ptr<arrow::ArrayData> ConvertInner(const HiveType& from,
                                               const std::shared_ptr<arrow::ArrayData>& values,
                                               const Column& to) {
  try {
    return ConvertNested(from, values, to, 1);
  } catch (const Error& error) {
    throw Error({"column " + to.name, error.text().cause, error.text().fix});
  }
}

}  // namespace

bool MayConvertNested(const HiveType& from, const HiveType& to) {
  if (!from.IsNested() || !to.IsNested()) return MayConvert(from, to);
  if (from.kind != to.kind || from.children.size() > to.children.size()) return false;
  for (std::size_t i = 0; i < from.children.size(); ++i) {
    if (!MayConvertNested(from.children[i], to.children[i]) ||
        (from.kind == TypeKind::kStruct &&
         !EqualsIgnoreCase(from.field_names[i], to.field_names[i])))
      return false;
  }
  return true;
}

std::shared_ptr<arrow::ArrayData> ConvertNested(const HiveType& from,
                                                const std::shared_ptr<arrow::ArrayData>& values,
                                                const Column& to, std::int64_t first_row) {
  if (from == to.type || (from.IsText() && to.type.kind == TypeKind::kString)) return values;
  if (!from.IsNested())
    return ConvertExactly(ColumnView(from, *values), values->length, to, first_row);

  const std::shared_ptr<arrow::ArrayData> converted = values->Copy();
  converted->type = ArrowTypeOf(to.type);
  arrow::ArrayData* parent = converted.get();
  if (from.kind == TypeKind::kMap) {  // A list of structs, which hold the keys and the values.
    parent = (converted->child_data[0] = converted->child_data[0]->Copy()).get();
    parent->type = converted->type->field(0)->type();
  }
  parent->child_data.resize(to.type.children.size());
  for (std::size_t i = 0; i < to.type.children.size(); ++i) {
    std::shared_ptr<arrow::ArrayData>& child = parent->child_data[i];
    child = i < from.children.size()
                ? ConvertInner(from.children[i], child, {to.name, to.type.children[i]})
                : NullValues(to.type.children[i], parent->offset + parent->length);
  }
  return converted;
}

}  // namespace forage
