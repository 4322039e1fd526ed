#pragma once

#include <string>
#include <vector>

#include "hiveql/functions/typed.h"

namespace forage::hiveql {

// The elements take their common type, which is string when none has a type.
Typed MakeArray(const std::vector<Typed>& elements);
// From keys and values in turn.
Typed MakeMap(const std::vector<Typed>& keys_and_values);
Typed MapOfArrays(const Typed& keys, const Typed& values);
// Refuses a key that is nested.
HiveType MapTypeOf(const HiveType& key, const HiveType& value);
// As an array of structs of a key and a value.
Typed EntriesOf(const Typed& map);

// array() or map(). Hive makes them hold strings, but they suit any type of their kind.
bool IsEmptyLiteral(const Typed& value);

void CheckFieldName(std::string_view name);
Typed MakeStruct(std::vector<std::string> names, const std::vector<Typed>& fields);

// prefix + first, prefix + (first + 1), and so on.
std::vector<std::string> NumberedFieldNames(std::string_view prefix, std::size_t first,
                                            std::size_t count);

}  // namespace forage::hiveql
