#include "types/arrow_form.h"

#include <arrow/type.h>

#include <algorithm>

#include "base/error.h"

namespace forage {

std::shared_ptr<arrow::DataType> ArrowTypeOf(const HiveType& type) {
  switch (type.kind) {
    case TypeKind::kVoid:
      return arrow::null();
    case TypeKind::kBoolean:
      return arrow::boolean();
    case TypeKind::kTinyInt:
      return arrow::int8();
    case TypeKind::kSmallInt:
      return arrow::int16();
    case TypeKind::kInt:
    case TypeKind::kIntervalYearMonth:
      return arrow::int32();
    case TypeKind::kBigInt:
      return arrow::int64();
    case TypeKind::kFloat:
      return arrow::float32();
    case TypeKind::kDouble:
      return arrow::float64();
    case TypeKind::kDecimal:
      return arrow::decimal128(type.precision, type.scale);
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
      return arrow::utf8();
    case TypeKind::kBinary:
      return arrow::binary();
    case TypeKind::kDate:
      return arrow::date32();
    case TypeKind::kTimestamp:
      return arrow::decimal128(21, 9);
    case TypeKind::kIntervalDayTime:
      return arrow::decimal128(27, 9);
    case TypeKind::kArray:
      return arrow::list(ArrowTypeOf(type.children[0]));
    case TypeKind::kMap:
      return arrow::map(ArrowTypeOf(type.children[0]), ArrowTypeOf(type.children[1]));
    case TypeKind::kStruct:
      break;
  }
  arrow::FieldVector fields;
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    fields.push_back(arrow::field(type.field_names[i], ArrowTypeOf(type.children[i])));
  }
  return arrow::struct_(fields);
}

std::shared_ptr<arrow::Schema> ArrowSchemaOf(const Schema& schema) {
  arrow::FieldVector fields;
  for (const Column& column : schema) {
    fields.push_back(arrow::field(column.name, ArrowTypeOf(column.type)));
  }
  return arrow::schema(std::move(fields));
}

bool HoldsKind(const HiveType& type, TypeKind kind) {
  return type.kind == kind || std::ranges::any_of(type.children, [&](const HiveType& child) {
           return HoldsKind(child, kind);
         });
}

void Check(const arrow::Status& status) {
  if (!status.ok()) throw Error({.cause = status.message()});
}

}  // namespace forage
