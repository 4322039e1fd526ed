#include "net/thrift/value.h"

#include <algorithm>

namespace forage::thrift {

const Value& Value::operator[](int field_id) const {
  static const Value missing;
  const auto field = std::ranges::find(items, field_id, &Value::id);
  return field == items.end() ? missing : *field;
}

void Value::Set(int field_id, Value value) {
  type = Type::kStruct;
  std::erase_if(items, [&](const Value& field) { return field.id == field_id; });
  if (!value) return;
  value.id = static_cast<std::int16_t>(field_id);
  const auto later =
      std::ranges::find_if(items, [&](const Value& field) { return field.id > field_id; });
  items.insert(later, std::move(value));
}

std::vector<std::string> Value::ToStrings() const {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Value& item : items) texts.push_back(item.text);
  return texts;
}

StringMap Value::ToMap() const {
  StringMap entries;
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) entries[items[i].text] = items[i + 1].text;
  return entries;
}

Value Bool(bool value) { return {.type = Type::kBool, .number = value ? 1 : 0}; }
Value I16(std::int16_t value) { return {.type = Type::kI16, .number = value}; }
Value I32(std::int32_t value) { return {.type = Type::kI32, .number = value}; }
Value I64(std::int64_t value) { return {.type = Type::kI64, .number = value}; }
Value String(std::string_view text) { return {.type = Type::kString, .text = std::string(text)}; }

Value Struct(std::initializer_list<std::pair<int, Value>> fields) {
  Value value = {.type = Type::kStruct};
  for (const auto& [id, field] : fields) value.Set(id, field);
  return value;
}

Value List(Type item_type, std::vector<Value> items) {
  return {.type = Type::kList, .item_type = item_type, .items = std::move(items)};
}

Value Strings(const std::vector<std::string>& texts) {
  Value list = List(Type::kString, {});
  for (const std::string& text : texts) list.items.push_back(String(text));
  return list;
}

Value Map(const StringMap& entries) {
  Value map = {.type = Type::kMap, .key_type = Type::kString, .item_type = Type::kString};
  for (const auto& [key, text] : entries) {
    map.items.push_back(String(key));
    map.items.push_back(String(text));
  }
  return map;
}

}  // namespace forage::thrift
