#pragma once

#include <optional>
#include <string>

#include "formats/avro/avro_schema.h"
#include "types/hive_type.h"

// Between Avro's types and Hive's.
namespace forage::avro {

enum class Mapping {
  // As Hive's SerDe, which knows few logical types: a timestamp-micros is a BIGINT, and a decimal
  // in a fixed is BINARY.
  kHive,
  kSpecification,
};

// Refuses a union of several types unless one type holds them all exactly.
HiveType HiveTypeOf(const Node& type, Mapping mapping);
// The schema must be a record. Names are in lower case, and a field's doc is its comment.
Schema ColumnsOf(const Node& record, Mapping mapping);
// Returns the schema's record, or refuses another schema.
const Node& RecordIn(const Node& schema);

// The type that holds every value of both exactly. A struct gets the fields of both.
std::optional<HiveType> CommonType(const HiveType& left, const HiveType& right);

// With STRING for each CHAR and VARCHAR, as the decoder neither cuts nor trims text.
HiveType WithPlainText(HiveType type);

struct TimeUnit {
  std::int64_t per_second = 1000;
  bool is_instant = true;  // Otherwise it counts wall-clock time.
};

// Nothing unless the type is one of the timestamps.
std::optional<TimeUnit> TimeUnitOf(const Node& type);
bool IsDecimal(const Node& type);

struct SchemaStyle {
  std::string name = "baseRecord";  // Hive's, for a record that has no table.
  std::string name_space;
  std::string doc;
  std::string timestamp_type = "timestamp-millis";
};

// The JSON of the schema that Hive derives from columns, in which every value may be null.
std::string SchemaJsonOf(const Schema& columns, const SchemaStyle& style);

// Letters, digits and underscores, with no digit first.
bool IsLegalName(std::string_view name);

}  // namespace forage::avro
