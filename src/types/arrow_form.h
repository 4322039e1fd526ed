#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <utility>

#include "types/hive_type.h"

namespace forage {

// The Arrow types that hive_type.h lists beside each kind.
std::shared_ptr<arrow::DataType> ArrowTypeOf(const HiveType& type);
std::shared_ptr<arrow::Schema> ArrowSchemaOf(const Schema& schema);

// Whether the type is of this kind, or has it inside at any depth.
bool HoldsKind(const HiveType& type, TypeKind kind);

// These turn Arrow's returned failures into an Error.
void Check(const arrow::Status& status);

template <typename Value>
Value Unwrap(arrow::Result<Value> result) {
  Check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace forage
