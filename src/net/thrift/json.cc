#include "net/thrift/json.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"
#include "base/text.h"

namespace forage::thrift {
namespace {

using nlohmann::json;

constexpr int kJsonNestingMax = 32;

struct JsonTypeName {
  Type type;
  std::string_view name;
};

constexpr auto kJsonTypeNames = std::to_array<JsonTypeName>({
    {Type::kBool, "tf"},
    {Type::kByte, "i8"},
    {Type::kDouble, "dbl"},
    {Type::kI16, "i16"},
    {Type::kI32, "i32"},
    {Type::kI64, "i64"},
    {Type::kString, "str"},
    {Type::kStruct, "rec"},
    {Type::kMap, "map"},
    {Type::kSet, "set"},
    {Type::kList, "lst"},
});

Error NotThriftJson() { return Error({.cause = "it is not in Thrift's JSON form"}); }

std::string JsonNameOf(Type type) {
  return std::string(std::ranges::find(kJsonTypeNames, type, &JsonTypeName::type)->name);
}

Type TypeOfJsonName(std::string_view name) {
  const auto* found = std::ranges::find(kJsonTypeNames, name, &JsonTypeName::name);
  if (found == kJsonTypeNames.end()) throw NotThriftJson();
  return found->type;
}

json JsonOfValue(const Value& value) {
  json members = json::object();
  switch (value.type) {
    case Type::kString:
      return value.text;
    case Type::kDouble:
      return std::bit_cast<double>(value.number);
    case Type::kStruct:
      for (const Value& field : value.items)
        members[std::to_string(field.id)][JsonNameOf(field.type)] = JsonOfValue(field);
      return members;
    case Type::kMap:
      for (std::size_t i = 0; i < value.items.size(); i += 2) {
        const json key = JsonOfValue(value.items[i]);
        members[key.is_string() ? key.get<std::string>() : key.dump()] =
            JsonOfValue(value.items[i + 1]);
      }
      return json::array(
          {JsonNameOf(value.key_type), JsonNameOf(value.item_type), members.size(), members});
    case Type::kSet:
    case Type::kList:
      members = json::array({JsonNameOf(value.item_type), value.items.size()});
      for (const Value& item : value.items) members.push_back(JsonOfValue(item));
      return members;
    default:
      return value.number;
  }
}

Value ValueOfJson(const json& source, Type type, int depth);

void ReadJsonFields(const json& source, Value& value, int depth) {
  for (const auto& [key, field] : source.get_ref<const json::object_t&>()) {
    const std::int64_t id = ParseInteger(key).value_or(-1);
    if (id < 0 || id > INT16_MAX || !field.is_object() || field.size() != 1) throw NotThriftJson();
    value.Set(static_cast<int>(id),
              ValueOfJson(field.front(), TypeOfJsonName(field.begin().key()), depth));
  }
}

void ReadJsonEntries(const json& source, Value& value, int depth) {
  value.key_type = TypeOfJsonName(source.at(0).get<std::string>());
  value.item_type = TypeOfJsonName(source.at(1).get<std::string>());
  for (const auto& [key, item] : source.at(3).get_ref<const json::object_t&>()) {
    value.items.push_back(ValueOfJson(
        value.key_type == Type::kString ? json(key) : json::parse(key), value.key_type, depth));
    value.items.push_back(ValueOfJson(item, value.item_type, depth));
  }
}

Value ValueOfJson(const json& source, Type type, int depth) {
  if (++depth > kJsonNestingMax) throw NotThriftJson();
  Value value = {.type = type};
  if (type == Type::kString) {
    value.text = source.get<std::string>();
  } else if (type == Type::kDouble) {
    value.number = std::bit_cast<std::int64_t>(source.get<double>());
  } else if (type == Type::kStruct) {
    ReadJsonFields(source, value, depth);
  } else if (type == Type::kMap) {
    ReadJsonEntries(source, value, depth);
  } else if (type == Type::kSet || type == Type::kList) {
    value.item_type = TypeOfJsonName(source.at(0).get<std::string>());
    if (source.at(1) != source.size() - 2) throw NotThriftJson();
    for (std::size_t i = 2; i < source.size(); ++i)
      value.items.push_back(ValueOfJson(source[i], value.item_type, depth));
  } else if (source.is_number_integer()) {
    value.number = source.get<std::int64_t>();
  } else {
    throw NotThriftJson();
  }
  return value;
}

}  // namespace

std::string EncodeJson(const Value& value) {
  try {
    return JsonOfValue(value).dump();
  } catch (const json::exception&) {
    throw Error({.cause = "a name, comment or property is not UTF-8 text"});
  }
}

Value DecodeJson(std::string_view text) {
  try {
    return ValueOfJson(json::parse(text), Type::kStruct, 0);
  } catch (const json::exception&) {
    throw NotThriftJson();
  }
}

}  // namespace forage::thrift
