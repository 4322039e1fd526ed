#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"

namespace forage::mysql {

enum class StoredKind {
  kInteger,
  kBit,
  kYear,
  kDecimal,
  kFloat,
  kDouble,
  kDate,
  kDateTime,  // TIMESTAMP too.
  kTime,
  kChar,
  kText,  // VARCHAR too.
  kEnum,
  kSet,
  kJson,
  kBinary,  // Of a fixed length.
  kBytes,   // VARBINARY, BLOB, geometry and VECTOR.
  kOther,   // Such as MariaDB's UUID, which only the server can check.
};

struct TargetColumn {
  std::string name;
  std::string type;  // As the server spells it: "tinyint(1)", "decimal(5,2) unsigned".
  StoredKind kind = StoredKind::kOther;
  int bits = 0;  // Of an integer or a BIT.
  bool is_unsigned = false;
  int precision = 0;
  std::optional<int> scale;  // Digits after the point, of a number or a time.
  std::int64_t characters_max = 0;
  std::int64_t bytes_max = 0;
  std::string charset;
  std::string collation;
  std::vector<std::string> members;  // Of an ENUM or a SET.
  bool misreads_doubles = false;     // Of JSON: the server reads some as their neighbours.
  bool is_nullable = true;
  bool is_required = false;  // NOT NULL, and the server has no value of its own for it.
  bool is_auto_increment = false;
  bool is_generated = false;
  bool is_invisible = false;

  bool HoldsNumbers() const { return kind <= StoredKind::kDouble; }
  bool HoldsBytes() const { return kind == StoredKind::kBinary || kind == StoredKind::kBytes; }
  bool HoldsText() const { return kind == StoredKind::kChar || kind == StoredKind::kText; }
};

struct UniqueKey {
  std::string name;
  std::vector<std::string> columns;
  bool is_whole = true;  // It has no prefix of a column, and no expression.
};

struct TargetTable {
  std::string engine;  // Empty for a view.
  bool can_roll_back = false;
  std::vector<TargetColumn> columns;
  std::vector<UniqueKey> unique_keys;
  // Of every index, the leading columns that it holds whole, as a foreign key may refer to those.
  std::vector<std::vector<std::string>> indexed_columns;
};

// A table of the connection's database. Nothing if it is missing.
std::optional<TargetTable> DescribeTarget(Connection& connection, const std::string& table);

// A condition on information_schema's PREFIX_SCHEMA and PREFIX_NAME, for a table of the
// connection's database.
std::string IsTargetTable(std::string_view prefix, const std::string& table);

// Names match in any letter case.
std::optional<std::size_t> FindTargetColumn(const std::vector<TargetColumn>& columns,
                                            std::string_view name);
std::vector<std::string> NamesOf(const std::vector<TargetColumn>& columns);
// "`a`, `b`".
std::string QuoteNames(const std::vector<std::string>& names);

// Fills in what `column.type` says: the kind, the range and the members.
void ReadColumnType(TargetColumn& column);

}  // namespace forage::mysql
