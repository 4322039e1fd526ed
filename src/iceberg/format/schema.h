#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/hive_type.h"

namespace forage::iceberg {

enum class Kind {
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kTimestampTz,
  kTimestampNs,
  kTimestampTzNs,
  kString,
  kUuid,
  kFixed,
  kBinary,
  kStruct,
  kList,
  kMap,
  kUnknown,      // Format 3's type whose values are all NULL.
  kUnsupported,  // Variants, geometry and whatever a later format adds.
};

struct Field;

struct Type {
  Kind kind = Kind::kUnknown;
  int precision = 0;  // Of a decimal.
  int scale = 0;
  int length = 0;             // Of a fixed.
  std::vector<Field> fields;  // A struct's fields, a list's element, or a map's key and value.
  std::string unsupported_name;

  bool IsNested() const { return kind >= Kind::kStruct && kind <= Kind::kMap; }
  bool IsFloating() const { return kind == Kind::kFloat || kind == Kind::kDouble; }
  bool IsTimestamp() const { return kind >= Kind::kTimestamp && kind <= Kind::kTimestampTzNs; }
  bool IsInstant() const { return kind == Kind::kTimestampTz || kind == Kind::kTimestampTzNs; }
  bool HasNanos() const { return kind == Kind::kTimestampNs || kind == Kind::kTimestampTzNs; }

  // As the metadata spells a primitive type, and only "struct", "list" or "map" for the others.
  std::string ToString() const;
  bool operator==(const Type&) const;
};

struct Field {
  int id = 0;
  std::string name;
  Type type;
  bool is_required = false;
  std::string doc;
  // Format 3's defaults, as JSON. Empty for none.
  std::string initial_default;
  std::string write_default;

  bool operator==(const Field&) const = default;
};

struct TableSchema {
  int id = 0;
  std::vector<Field> fields;
  std::vector<int> identifier_field_ids;

  // At any depth. Null if there is none.
  const Field* FindField(int field_id) const;
  // Among the top-level fields.
  std::optional<std::size_t> PositionOf(int field_id) const;
  std::optional<std::size_t> PositionOf(std::string_view name) const;  // In any letter case.
  // The positions that lead through structs to the field. Empty if none do.
  std::vector<std::size_t> PathTo(int field_id) const;
};

TableSchema ParseSchema(const nlohmann::json& document);
nlohmann::json ToJson(const TableSchema& schema);

// A time and a UUID are strings, as in Hive 4. An instant is a timestamp in the session's zone.
// Types that forage cannot read are VOID.
HiveType ToHiveType(const Type& type);
Schema ToHiveSchema(const TableSchema& schema);

// Gives the field, and those nested in it, the ids after `last_id`. Refuses what Iceberg lacks.
Field NewField(const Column& column, int& last_id);
// For a new table. Its own columns get the first ids, since a REST catalog numbers them again so.
std::vector<Field> NewFields(const Schema& columns, int& last_id);
// The type that a column has once it is in an Iceberg table: a TINYINT is an INT, and a VARCHAR a
// STRING.
HiveType StoredType(const HiveType& type);

// Whether files that hold `from` can be read as `to`. Both are primitive.
bool CanPromote(const Type& from, const Type& to);

}  // namespace forage::iceberg
