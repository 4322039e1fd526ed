#include "formats/avro/avro_datum.h"

#include <algorithm>

namespace forage::avro {
namespace {

const Node& MapKeyType() {
  static const Node kKey = {.kind = Kind::kString};
  return kKey;
}

bool IsNumber(Kind kind) {
  return kind == Kind::kInt || kind == Kind::kLong || kind == Kind::kEnum;
}
bool HasLength(Kind kind) { return kind == Kind::kBytes || kind == Kind::kString; }

std::size_t FixedSize(const Node& type) {
  if (type.kind == Kind::kBoolean) return 1;
  if (type.kind == Kind::kFloat) return sizeof(float);
  if (type.kind == Kind::kDouble) return sizeof(double);
  if (type.kind == Kind::kUnion) ThrowDamaged();  // No union holds another.
  return type.kind == Kind::kFixed ? type.size : 0;
}

}  // namespace

Datum Datum::Read(Decoder& decoder, const Node& declared) {
  const Node& type = decoder.Branch(declared);
  Datum datum{.declared = &declared, .type = &type};
  if (type.kind == Kind::kRecord) {
    for (const Field& field : type.fields) datum.items.push_back(Read(decoder, *field.type));
  } else if (type.kind == Kind::kArray || type.kind == Kind::kMap) {
    decoder.Items([&] {
      if (type.kind == Kind::kMap) datum.items.push_back(Read(decoder, MapKeyType()));
      datum.items.push_back(Read(decoder, *type.children.front()));
    });
  } else if (IsNumber(type.kind)) {
    datum.number = decoder.Long();
  } else {
    datum.bytes = HasLength(type.kind) ? decoder.Bytes() : decoder.Fixed(FixedSize(type));
  }
  return datum;
}

void Datum::Write(Encoder& encoder) const {
  if (declared != type) {
    const std::vector<NodePtr>& branches = declared->children;
    encoder.Long(std::ranges::find(branches, type, &NodePtr::get) - branches.begin());
  }
  const bool is_counted = type->kind == Kind::kArray || type->kind == Kind::kMap;
  if (is_counted && !items.empty())
    encoder.Long(std::ssize(items) / (type->kind == Kind::kMap ? 2 : 1));
  for (const Datum& item : items) item.Write(encoder);
  if (is_counted || IsNumber(type->kind)) encoder.Long(number);
  HasLength(type->kind) ? encoder.Bytes(bytes) : encoder.Fixed(bytes);
}

Datum* Datum::Find(std::string_view name) {
  const auto field = std::ranges::find(type->fields, name, &Field::name);
  if (field == type->fields.end()) return nullptr;
  Datum& value = items[field - type->fields.begin()];
  return value.type->kind == Kind::kNull ? nullptr : &value;
}

void Datum::MakeNull() {
  if (declared == type) return;
  for (const NodePtr& branch : declared->children) {
    if (branch->kind == Kind::kNull) *this = {.declared = declared, .type = branch.get()};
  }
}

}  // namespace forage::avro
