#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/avro/avro_coding.h"

namespace forage::avro {

// A value of any type, for changing parts of a record and keeping the rest. Its schema must outlive
// it.
struct Datum {
  static Datum Read(Decoder& decoder, const Node& declared);
  void Write(Encoder& encoder) const;

  // A record's field. Null if it has none of that name, or if the field's value is null.
  Datum* Find(std::string_view name);
  // Does nothing unless its type allows null.
  void MakeNull();

  const Node* declared = nullptr;
  const Node* type = nullptr;  // Of a union, the branch that it has.
  std::int64_t number = 0;     // An int, a long or an enum's index.
  std::string bytes;           // Any other simple value.
  std::vector<Datum> items;    // Fields, elements, or a map's keys and values in turn.
};

}  // namespace forage::avro
