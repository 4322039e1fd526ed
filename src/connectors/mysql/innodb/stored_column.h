#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/mysql/innodb/known_charsets.h"
#include "connectors/mysql/innodb/packed_values.h"
#include "connectors/mysql/innodb/records.h"
#include "types/hive_type.h"

namespace forage::innodb {

// How a value lies in a record.
enum class StoredForm {
  kInteger,
  kBits,
  kYear,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kDateTime,
  kTimestamp,
  kTime,
  kEnum,
  kSet,
  kPadded,   // CHAR and BINARY.
  kVarying,  // VARCHAR and VARBINARY.
  kLong,     // TEXT, BLOB, geometry and VECTOR.
  kJson,
};

// A column's type as the table's definition gives it.
struct DeclaredType {
  int number = 0;
  std::uint32_t length = 0;  // Bytes of text, bits of a BIT, and otherwise characters when printed.
  int scale = 0;
  bool is_unsigned = false;
  bool is_zero_filled = false;
  std::uint32_t collation = 0;
  std::vector<std::string> members;  // Of an ENUM or a SET, in its character set.
};

struct StoredColumn {
  // Refuses a type that forage cannot read.
  StoredColumn(const std::string& name, DeclaredType type);

  // For the whole value, or for the first `prefix_bytes` that a key holds.
  FieldShape Shape(std::uint32_t prefix_bytes = 0) const;

  Column column;  // As the plain import makes it.
  DeclaredType declared;
  StoredForm form = StoredForm::kInteger;
  const KnownCharset* charset = nullptr;  // Of strings, ENUM and SET.
  DecimalShape decimal;
  int fraction_digits = 0;
  bool is_virtual = false;
  bool is_auto_increment = false;
  std::size_t field = 0;  // In the records, unless it is virtual.
};

}  // namespace forage::innodb
