#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "hiveql/functions/constructors.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/native.h"
#include "hiveql/functions/operators.h"
#include "hiveql/functions/rule.h"

// The arrays and maps of Hive 4 and Spark.
namespace forage::hiveql {
namespace builders {
namespace {

// Unlike Hive's constructors, these functions do not turn numbers into text unasked.
std::vector<Typed> InOneType(const RuleCall& call, std::vector<Typed> values) {
  const auto has_no_type = [](const Typed& value) {
    return IsEmptyLiteral(value) || (value.type.IsNested() && value.constant);
  };
  HiveType type;
  for (const Typed& value : values) {
    const auto common = has_no_type(value) ? type : CommonTypeForUnion(type, value.type);
    if (!common) {
      throw Error({.cause = fmt::format("{} cannot mix {} and {}", call.name, type.ToString(),
                                        value.type.ToString()),
                   .fix = "cast one to the other's type"});
    }
    type = *common;
  }
  if (type.kind == TypeKind::kVoid) type = values[0].type;
  for (Typed& value : values) {
    value = value.constant && value.constant->is_null ? NullLiteral(type) : Cast(value, type);
  }
  return values;
}

// The array and a value for it, with one type of element.
std::vector<Typed> ArrayAndElement(const RuleCall& call, const Typed& array) {
  const Typed& value = call.arguments[1];
  const Typed sample{.type = HiveType::Array(value.type)};
  const Typed typed_array = InOneType(call, {array, sample}).front();
  return {typed_array, Cast(value, typed_array.type.children[0])};
}

Typed OfFlatten(const RuleCall& call) {
  const HiveType& element = call.arguments[0].type.children[0];
  if (element.kind != TypeKind::kArray) {
    throw Error(
        {.cause = "flatten needs an array of arrays, not " + call.arguments[0].type.ToString()});
  }
  return CallNative("flatten", call.arguments, element);
}

Typed OfJoinedArrays(const RuleCall& call) {
  const Typed joined = CallScalar("flatten", {MakeArray(InOneType(call, call.arguments))});
  return call.name == "array_union" ? CallScalar("array_distinct", {joined}) : joined;
}

Typed OfTwoArrays(const RuleCall& call) {
  const std::vector<Typed> arrays = InOneType(call, call.arguments);
  return CallNative(call.name, arrays,
                    call.name == "arrays_overlap" ? HiveType{TypeKind::kBoolean} : arrays[0].type);
}

Typed OfSoughtElement(const RuleCall& call) {
  const std::vector<Typed> arguments = ArrayAndElement(call, call.arguments[0]);
  return CallNative(call.name, arguments,
                    call.name == "array_position" ? HiveType{TypeKind::kInt} : arguments[0].type);
}

Typed OfAddedElement(const RuleCall& call) {
  std::vector<Typed> arrays = ArrayAndElement(call, call.arguments[0]);
  arrays[1] = MakeArray({arrays[1]});
  if (call.name == "array_prepend") std::swap(arrays[0], arrays[1]);
  return CallScalar("concat", arrays);
}

Typed OfOneElement(const RuleCall& call) {
  return CallNative(call.name, call.arguments, call.arguments[0].type.children[0]);
}

Typed OfSubscript(const RuleCall& call) { return Subscript(call.arguments[0], call.arguments[1]); }

Typed OfArrayJoin(const RuleCall& call) {
  std::vector<Typed> arguments = call.arguments;
  arguments[0] = TryCast(arguments[0], HiveType::Array({TypeKind::kString}));
  return CallNative(call.name, arguments, {TypeKind::kString});
}

Typed OfArrayRepeat(const RuleCall& call) {
  const HiveType type = MakeArray({call.arguments[0]}).type;
  return CallNative(call.name, {Cast(call.arguments[0], type.children[0]), call.arguments[1]},
                    type);
}

Typed OfArrayReverse(const RuleCall& call) {
  return CallNative("array_reverse", call.arguments, call.arguments[0].type);
}

Typed OfArraysZip(const RuleCall& call) {
  std::vector<HiveType> fields;
  fields.reserve(call.arguments.size());
  for (const Typed& array : call.arguments) fields.push_back(array.type.children[0]);
  return CallNative(
      call.name, call.arguments,
      HiveType::Array(HiveType::Struct(NumberedFieldNames("", 0, fields.size()), fields)));
}

Typed OfSequence(const RuleCall& call) {
  using enum TypeKind;
  const TypeKind last = call.arguments.back().type.kind;
  const bool has_interval =
      call.arguments.size() == 3 && (last == kIntervalYearMonth || last == kIntervalDayTime);
  std::vector<Typed> arguments =
      InOneType(call, {call.arguments.begin(), call.arguments.end() - (has_interval ? 1 : 0)});
  const HiveType element = arguments[0].type;
  const bool counts_time = element.kind == kDate || element.kind == kTimestamp;
  if (counts_time ? arguments.size() > 2 : !element.IsInteger() || has_interval) {
    throw Error({.cause = "sequence takes integers, or dates or timestamps and an INTERVAL",
                 .fix = "cast text first, as in sequence(date(a), date(b), INTERVAL 1 DAY)"});
  }
  for (Typed& limit : arguments) limit = counts_time ? Cast(limit, {kTimestamp}) : limit;
  if (has_interval) arguments.push_back(call.arguments.back());
  return CallNative(call.name, arguments, HiveType::Array(element));
}

Typed OfMapEntries(const RuleCall& call) { return EntriesOf(call.arguments[0]); }

Typed OfMapFromArrays(const RuleCall& call) {
  return MapOfArrays(call.arguments[0], call.arguments[1]);
}

Typed OfMapFromEntries(const RuleCall& call) {
  const HiveType& entry = call.arguments[0].type.children[0];
  if (entry.kind != TypeKind::kStruct || entry.children.size() != 2) {
    throw Error({.cause = "map_from_entries needs structs of two fields, not " + entry.ToString()});
  }
  return CallNative("map_from_entries", call.arguments,
                    MapTypeOf(entry.children[0], entry.children[1]));
}

Typed OfMapConcat(const RuleCall& call) {
  std::vector<Typed> entries = InOneType(call, call.arguments);
  std::ranges::transform(entries, entries.begin(), EntriesOf);
  return CallScalar("map_from_entries", {CallScalar("flatten", {MakeArray(entries)})});
}

Typed OfMapContainsKey(const RuleCall& call) {
  const Typed& map = call.arguments[0];
  const Typed key = ArrayAndElement(call, Field(EntriesOf(map), "key"))[1];
  return CallNative(call.name, {Cast(map, HiveType::Map(key.type, map.type.children[1])), key},
                    {TypeKind::kBoolean});
}

constexpr auto kArrayRules = std::to_array<FunctionRule>({
    {"array_append", "array, any", "array", "", OfAddedElement},
    {"array_compact", "array", "same"},
    {"array_distinct", "array", "same"},
    {"array_except", "array, array", "array", "", OfTwoArrays},
    {"array_intersect", "array, array", "array", "", OfTwoArrays},
    {"array_join", "array, string, string?", "string", "", OfArrayJoin},
    {"array_max", "array", "the element's type", "", OfOneElement},
    {"array_min", "array", "the element's type", "", OfOneElement},
    {"array_position", "array, any", "int", "", OfSoughtElement},
    {"array_prepend", "array, any", "array", "", OfAddedElement},
    {"array_remove", "array, any", "array", "", OfSoughtElement},
    {"array_repeat", "any, int", "array", "", OfArrayRepeat},
    {"array_size", "array", "int", "len({0})::INTEGER"},
    {"array_slice", "array, int, int", "same"},
    {"array_sort", "array", "same"},
    {"array_union", "array, array", "array", "", OfJoinedArrays},
    {"arrays_overlap", "array, array", "boolean", "", OfTwoArrays},
    {"arrays_zip", "array, array...", "array<struct>", "", OfArraysZip},
    {"concat", "array, array...", "array", "", OfJoinedArrays},
    {"element_at try_element_at", "array, int", "the element's type", "", OfOneElement},
    {"element_at try_element_at", "map, primitive", "the value's type", "", OfSubscript},
    {"flatten", "array", "array", "", OfFlatten},
    {"get", "array, int", "the element's type", "", OfSubscript},
    {"map_concat", "map, map...", "map", "", OfMapConcat},
    {"map_contains_key", "map, primitive", "boolean", "", OfMapContainsKey},
    {"map_entries", "map", "array<struct<key,value>>", "", OfMapEntries},
    {"map_from_arrays", "array, array", "map", "", OfMapFromArrays},
    {"map_from_entries", "array", "map", "", OfMapFromEntries},
    {"reverse", "array", "same", "", OfArrayReverse},
    {"sequence", "primitive, primitive, primitive?", "array", "", OfSequence},
    {"slice", "array, int, int", "same"},
});

}  // namespace
}  // namespace builders

std::span<const FunctionRule> ArrayRules() { return builders::kArrayRules; }

}  // namespace forage::hiveql
