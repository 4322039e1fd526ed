#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "types/hive_type.h"

// As much of a MySQL table's definition as reading its changes needs.
namespace forage::binlog {

struct TableName {
  std::string database;
  std::string table;

  std::string Text() const { return database + '.' + table; }
  auto operator<=>(const TableName&) const = default;
};

// The numbers are those of a table map, and are stored.
enum class ColumnType : std::uint16_t {
  kTinyInt = 1,
  kSmallInt = 2,
  kInt = 3,
  kFloat = 4,
  kDouble = 5,
  kOldTimestamp = 7,  // The three old forms are those of tables made before MySQL 5.6.
  kBigInt = 8,
  kMediumInt = 9,
  kDate = 10,
  kOldTime = 11,
  kOldDateTime = 12,
  kYear = 13,
  kVarchar = 15,
  kBit = 16,
  kTimestamp = 17,
  kDateTime = 18,
  kTime = 19,
  kVector = 242,
  kJson = 245,
  kDecimal = 246,
  kEnum = 247,
  kSet = 248,
  kBlob = 252,  // And TEXT.
  kChar = 254,
  kGeometry = 255,
  kUuid = 1000,  // MariaDB logs these three as BINARY.
  kInet4 = 1001,
  kInet6 = 1002,
};

// 0 for a type that is no integer.
int IntegerBytes(ColumnType type);

struct ColumnDefinition {
  enum class Default : std::uint8_t { kNone = 0, kLiteral = 1, kComputed = 2 };

  std::string name;
  ColumnType type = ColumnType::kInt;
  // Characters, bits, a precision, digits of a second, or the bytes that hold a blob's length.
  std::uint32_t length = 0;
  std::uint32_t scale = 0;
  bool is_unsigned = false;
  bool is_zero_filled = false;
  std::string charset;  // "binary" for bytes. Empty while it is the table's default.
  std::vector<std::string> members;
  // SHOW CREATE TABLE prints ? for an emoji. These members have one, and no row has shown them.
  std::vector<std::size_t> unknown_members;
  bool is_nullable = true;
  bool is_generated = false;
  bool is_auto_increment = false;
  Default default_kind = Default::kNone;  // DEFAULT NULL is kNone too.
  std::string default_text;
  std::string comment;

  bool HasCharset() const;
  // Of a character, in bytes. Throws UnknownSyntax for a character set that we do not know.
  std::uint32_t WidthMax() const;
  // Of a CHAR, VARCHAR or blob.
  std::uint64_t BytesMax() const;
  // As a plain import makes it.
  Column HiveColumn() const;
};

struct UniqueKey {
  std::string name;  // Empty if the server chose it.
  std::vector<std::string> columns;
};

struct ForeignKey {
  std::vector<std::string> columns;
  TableName parent;
  std::vector<std::string> parent_columns;
  bool deletes_on_delete = false;
  bool updates_on_delete = false;
  bool updates_on_update = false;

  bool Cascades() const { return deletes_on_delete || updates_on_delete || updates_on_update; }
};

struct TableDefinition {
  std::vector<ColumnDefinition> columns;
  std::string charset;
  UniqueKey key;                 // The primary key, or else the first that is unique and NOT NULL.
  bool has_unique_text = false;  // Some unique key may compare text.
  // An index on an expression or a hash has a column that the log may show, after all others.
  bool may_log_more_columns = false;
  // Why its rows cannot be taken from the log. Usually empty.
  std::string unsupported;

  std::optional<std::size_t> Find(const std::string& column) const;
};

bool IsSameColumnName(const std::string& left, const std::string& right);

}  // namespace forage::binlog
