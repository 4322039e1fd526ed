#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace forage::thrift {

// Numbered as on the wire.
enum class Type : std::uint8_t {
  kNone = 0,
  kBool = 2,
  kByte = 3,
  kDouble = 4,
  kI16 = 6,
  kI32 = 8,
  kI64 = 10,
  kString = 11,
  kStruct = 12,
  kMap = 13,
  kSet = 14,
  kList = 15,
};

using StringMap = std::map<std::string, std::string, std::less<>>;

// Any Thrift value, as a tree. It needs no IDL, so an object that is read, edited and sent back
// keeps the fields that only a newer server knows. A missing value reads as zero or as empty.
struct Value {
  Type type = Type::kNone;
  Type key_type = Type::kNone;   // Of a map.
  Type item_type = Type::kNone;  // Of a list, a set or a map.
  std::int16_t id = 0;           // Of a struct's field.
  std::int64_t number = 0;       // A double's bits too.
  std::string text;
  std::vector<Value> items;  // Fields by id, elements, or keys and values in turn.

  explicit operator bool() const { return type != Type::kNone; }
  bool operator==(const Value&) const = default;

  // A struct's field.
  const Value& operator[](int field_id) const;
  // Setting a missing value removes the field.
  void Set(int field_id, Value value);

  std::vector<std::string> ToStrings() const;
  StringMap ToMap() const;
};

Value Bool(bool value);
Value I16(std::int16_t value);
Value I32(std::int32_t value);
Value I64(std::int64_t value);
Value String(std::string_view text);
Value Struct(std::initializer_list<std::pair<int, Value>> fields);
Value List(Type item_type, std::vector<Value> items);
Value Strings(const std::vector<std::string>& texts);
Value Map(const StringMap& entries);

}  // namespace forage::thrift
