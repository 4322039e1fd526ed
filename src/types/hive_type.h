#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace forage {

// Each kind's comment gives its form in a batch.
enum class TypeKind {
  kVoid,               // null: the type of a bare NULL
  kBoolean,            // bool
  kTinyInt,            // int8
  kSmallInt,           // int16
  kInt,                // int32
  kBigInt,             // int64
  kFloat,              // float32
  kDouble,             // float64
  kDecimal,            // decimal128(precision, scale)
  kString,             // utf8
  kVarchar,            // utf8
  kChar,               // utf8, without its padding
  kBinary,             // binary
  kDate,               // date32, on the proleptic Gregorian calendar
  kTimestamp,          // decimal128(21, 9): wall-clock seconds since 1970; see calendar.h
  kIntervalYearMonth,  // int32 months
  kIntervalDayTime,    // decimal128(27, 9) seconds
  kArray,              // list
  kMap,                // map
  kStruct,             // struct
};

inline constexpr int kDecimalPrecisionMax = 38;
inline constexpr int kTypeNestingMax = 64;

struct HiveType {
  TypeKind kind = TypeKind::kVoid;
  int precision = 0;                     // decimal
  int scale = 0;                         // decimal
  int length = 0;                        // char and varchar, in characters
  std::vector<HiveType> children;        // An element; a key and a value; or the fields.
  std::vector<std::string> field_names;  // struct

  static HiveType Decimal(int precision, int scale);
  static HiveType Array(HiveType element);
  static HiveType Map(HiveType key, HiveType value);
  static HiveType Struct(std::vector<std::string> names, std::vector<HiveType> fields);

  bool IsInteger() const { return kind >= TypeKind::kTinyInt && kind <= TypeKind::kBigInt; }
  bool IsFloating() const { return kind == TypeKind::kFloat || kind == TypeKind::kDouble; }
  bool IsNumeric() const { return kind >= TypeKind::kTinyInt && kind <= TypeKind::kDecimal; }
  bool IsText() const { return kind >= TypeKind::kString && kind <= TypeKind::kChar; }
  bool IsNested() const { return kind >= TypeKind::kArray; }

  // As Hive spells it: "map<string,decimal(10,2)>".
  std::string ToString() const;

  bool operator==(const HiveType&) const = default;
};

// The inverse of ToString(). It also takes Hive's other spellings and any letter case.
HiveType ParseHiveType(std::string_view text);

struct Column {
  std::string name;
  HiveType type;
  std::string comment;

  bool operator==(const Column&) const = default;
};

using Schema = std::vector<Column>;

// Names match in any letter case, as in Hive.
std::optional<std::size_t> FindColumn(const Schema& schema, std::string_view name);
std::vector<std::string> ColumnNames(const Schema& schema);

}  // namespace forage
