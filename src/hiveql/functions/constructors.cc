#include "hiveql/functions/constructors.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "base/text.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"

namespace forage::hiveql {

Typed MakeArray(const std::vector<Typed>& elements) {
  const std::vector<Typed> alike = InCommonType(elements, "the elements");
  const HiveType element = alike.empty() ? HiveType() : alike[0].type;
  const HiveType type =
      HiveType::Array(element.kind == TypeKind::kVoid ? HiveType{TypeKind::kString} : element);
  return Composed(fmt::format("list_value({})::{}", SqlListOf(alike), DuckDbTypeName(type)), type,
                  alike);
}

Typed MakeMap(const std::vector<Typed>& keys_and_values) {
  if (keys_and_values.size() % 2 != 0) throw Error({.cause = "map needs a value for each key"});
  std::array<std::vector<Typed>, 2> halves;
  for (std::size_t i = 0; i < keys_and_values.size(); ++i) {
    halves[i % 2].push_back(keys_and_values[i]);
  }
  return MapOfArrays(MakeArray(halves[0]), MakeArray(halves[1]));
}

Typed MapOfArrays(const Typed& keys, const Typed& values) {
  return CallNative("map", {keys, values},
                    MapTypeOf(keys.type.children[0], values.type.children[0]));
}

HiveType MapTypeOf(const HiveType& key, const HiveType& value) {
  if (key.IsNested()) throw Error({.cause = "a map's key cannot be " + key.ToString()});
  return HiveType::Map(key, value);
}

Typed EntriesOf(const Typed& map) {
  Typed entries = map;
  entries.type = HiveType::Array(HiveType::Struct({"key", "value"}, map.type.children));
  return entries;
}

bool IsEmptyLiteral(const Typed& value) {
  static const Typed array = MakeArray({});
  static const Typed map = MakeMap({});
  return value.sql == array.sql || value.sql == map.sql;
}

void CheckFieldName(std::string_view name) {
  if (!name.empty() && name.find_first_of("<>(),:") == std::string_view::npos) return;
  throw Error({.cause = Quoted(name) + " cannot name a field",
               .fix = "use letters, digits and underscores"});
}

Typed MakeStruct(std::vector<std::string> names, const std::vector<Typed>& fields) {
  std::vector<std::string> assignments;
  std::vector<HiveType> types;
  for (const Typed& field : fields) {
    assignments.push_back(fmt::format("{} := {}", DuckDbFieldName(types.size()), field.sql));
    types.push_back(field.type);
  }
  return Composed(fmt::format("struct_pack({})", Join(assignments, ", ")),
                  HiveType::Struct(std::move(names), std::move(types)), fields);
}

std::vector<std::string> NumberedFieldNames(std::string_view prefix, std::size_t first,
                                            std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = fmt::format("{}{}", prefix, first + i);
  return names;
}

}  // namespace forage::hiveql
