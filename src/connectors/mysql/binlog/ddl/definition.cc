#include "connectors/mysql/binlog/ddl/definition.h"

#include <mysql.h>

#include "connectors/mysql/binlog/ddl/tokens.h"
#include "connectors/mysql/innodb/known_charsets.h"
#include "connectors/mysql/shards.h"
#include "connectors/mysql/type_mapping.h"

namespace forage::binlog {
namespace {

enum_field_types ResultTypeOf(ColumnType type) {
  switch (type) {
    case ColumnType::kTimestamp:
    case ColumnType::kDateTime:
      return MYSQL_TYPE_DATETIME;
    case ColumnType::kTime:
      return MYSQL_TYPE_TIME;
    case ColumnType::kVector:
      return MYSQL_TYPE_GEOMETRY;
    case ColumnType::kUuid:
    case ColumnType::kInet4:
    case ColumnType::kInet6:
      return MYSQL_TYPE_STRING;
    default:
      return static_cast<enum_field_types>(type);
  }
}

}  // namespace

int IntegerBytes(ColumnType type) {
  switch (type) {
    case ColumnType::kTinyInt:
      return 1;
    case ColumnType::kSmallInt:
      return 2;
    case ColumnType::kMediumInt:
      return 3;
    case ColumnType::kInt:
      return 4;
    case ColumnType::kBigInt:
      return 8;
    default:
      return 0;
  }
}

bool ColumnDefinition::HasCharset() const {
  return type == ColumnType::kChar || type == ColumnType::kVarchar || type == ColumnType::kBlob ||
         type == ColumnType::kEnum || type == ColumnType::kSet;
}

std::uint32_t ColumnDefinition::WidthMax() const {
  const innodb::KnownCharset* known = innodb::FindCharsetNamed(charset);
  if (known == nullptr) throw UnknownSyntax("CHARACTER SET " + charset);
  return known->width_max;
}

std::uint64_t ColumnDefinition::BytesMax() const {
  return type == ColumnType::kBlob ? (std::uint64_t{1} << (8 * length)) - 1
                                   : std::uint64_t{length} * WidthMax();
}

Column ColumnDefinition::HiveColumn() const {
  std::string no_name;
  MYSQL_FIELD field = {};
  field.name = no_name.data();
  field.type = ResultTypeOf(type);
  field.length = length;
  if (type == ColumnType::kDecimal) field.length += (scale > 0 ? 1 : 0) + (is_unsigned ? 0 : 1);
  field.decimals = scale;
  field.flags = is_unsigned ? UNSIGNED_FLAG : 0;
  field.charsetnr = charset == "binary" ? mysql::kBinaryCollation : 0;
  return {name, mysql::MapColumn(field).column.type, comment};
}

std::optional<std::size_t> TableDefinition::Find(const std::string& column) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (IsSameColumnName(columns[i].name, column)) return i;
  }
  return std::nullopt;
}

bool IsSameColumnName(const std::string& left, const std::string& right) {
  return left == right || mysql::FoldName(left) == mysql::FoldName(right);
}

}  // namespace forage::binlog
