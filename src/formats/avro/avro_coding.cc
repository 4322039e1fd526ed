#include "formats/avro/avro_coding.h"

#include "base/error.h"

namespace forage::avro {

void ThrowDamaged() { throw Error({.cause = "the Avro data is damaged or cut off"}); }

std::size_t Decoder::NextBlockCount() {
  const std::int64_t stated = Long();
  if (stated < 0) Long();  // The block's size in bytes.
  const std::size_t count = stated < 0 ? 0 - static_cast<std::size_t>(stated) : stated;
  // Only arrays of nulls could have more items than bytes.
  if (count > items_left_) ThrowDamaged();
  items_left_ -= count;
  return count;
}

void Decoder::Skip(const Node& type) {
  switch (type.kind) {
    case Kind::kNull:
      return;
    case Kind::kBoolean:
      Boolean();
      return;
    case Kind::kInt:
    case Kind::kLong:
    case Kind::kEnum:
      Long();
      return;
    case Kind::kFloat:
      Float();
      return;
    case Kind::kDouble:
      Double();
      return;
    case Kind::kBytes:
    case Kind::kString:
      Bytes();
      return;
    case Kind::kFixed:
      Fixed(type.size);
      return;
    case Kind::kUnion:
      return Skip(Branch(type));
    case Kind::kRecord:
      if (type.is_empty_record) return;  // It may have a million fields.
      for (const Field& field : type.fields) Skip(*field.type);
      return;
    case Kind::kArray:
    case Kind::kMap:
      return Items([&] {
        if (type.kind == Kind::kMap) Bytes();
        Skip(*type.children[0]);
      });
  }
}

}  // namespace forage::avro
