#include "compat/sqoop/jdbc/jdbc_session.h"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysql.h>

#include <algorithm>
#include <climits>

#include "base/text.h"
#include "connectors/mysql/charset.h"
#include "connectors/mysql/select_statement.h"
#include "connectors/mysql/table_facts.h"

namespace forage::mysql {
namespace {

JdbcColumn::Origin OriginOf(const MYSQL_FIELD& field, const HiveType& type) {
  using enum JdbcColumn::Origin;
  switch (field.type) {
    case MYSQL_TYPE_TINY:
      return field.length == 1 ? kTinyIntOne : kOther;
    case MYSQL_TYPE_BIT:
      return field.length > 1 ? kSeveralBits : kOther;
    case MYSQL_TYPE_INT24:
      return (field.flags & UNSIGNED_FLAG) != 0 ? kUnsignedMediumInt : kOther;
    case MYSQL_TYPE_TIME:
      return kTime;
    case MYSQL_TYPE_NEWDECIMAL:
      return type.IsText() ? kLongDecimal : kOther;
    case MYSQL_TYPE_STRING:
      return type.IsText() && (field.flags & (ENUM_FLAG | SET_FLAG)) == 0 ? kChar : kOther;
    case MYSQL_TYPE_VAR_STRING:
      return type.IsText() ? kVarchar : kOther;
    default:
      return kOther;
  }
}

int SqlTypeOf(const MYSQL_FIELD& field) {
  enum SqlType {
    kBit = -7,
    kTinyInt,
    kBigInt,
    kLongBinary,
    kVarBinary,
    kBinary,
    kLongVarchar,
    kChar = 1,
    kDecimal = 3,
    kInteger,
    kSmallInt,
    kReal = 7,
    kDouble,
    kVarchar = 12,
    kDate = 91,
    kTime,
    kTimestamp
  };
  const bool is_binary = field.charsetnr == kBinaryCollation;
  switch (field.type) {
    case MYSQL_TYPE_BIT:
      return kBit;
    case MYSQL_TYPE_TINY:
      return kTinyInt;
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_YEAR:
      return kSmallInt;
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
      return (field.flags & UNSIGNED_FLAG) != 0 ? kBigInt : kInteger;  // Sqoop's own correction.
    case MYSQL_TYPE_LONGLONG:
      return kBigInt;
    case MYSQL_TYPE_FLOAT:
      return kReal;
    case MYSQL_TYPE_DOUBLE:
      return kDouble;
    case MYSQL_TYPE_NEWDECIMAL:
      return kDecimal;
    case MYSQL_TYPE_DATE:
      return kDate;
    case MYSQL_TYPE_TIME:
      return kTime;
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
      return kTimestamp;
    case MYSQL_TYPE_STRING:
      return is_binary ? kBinary : kChar;
    case MYSQL_TYPE_VAR_STRING:
      return is_binary ? kVarBinary : kVarchar;
    default:
      return is_binary && field.type != MYSQL_TYPE_JSON ? kLongBinary : kLongVarchar;
  }
}

JdbcColumns JdbcColumnsOf(std::span<const MYSQL_FIELD> fields) {
  JdbcColumns columns;
  for (const MYSQL_FIELD& field : fields) {
    const Column column = MapColumn(field).column;
    const unsigned long length = field.length / (field.charsetnr == kBinaryCollation ? 1 : 4);
    columns.push_back({.name = column.name,
                       .type = column.type,
                       .origin = OriginOf(field, column.type),
                       .length = static_cast<int>(std::min<unsigned long>(length, INT_MAX)),
                       .is_nullable = (field.flags & NOT_NULL_FLAG) == 0,
                       .sql_type = SqlTypeOf(field)});
  }
  return columns;
}

}  // namespace

JdbcSession::JdbcSession(const Address& address, Access access)
    : connection_(address, "SET SESSION character_set_results = utf8mb4", access) {}

std::vector<std::string> JdbcSession::List(const std::string& sql) {
  std::vector<std::string> values;
  for (auto& row : Query(sql)) values.push_back(std::move(row.at(0)));
  return values;
}

JdbcColumns JdbcSession::Describe(const std::string& sql) {
  if (!connection_.server().has_prepared_statements) {
    const ResultHandle result = connection_.Stream(WithoutRows(sql));
    JdbcColumns columns =
        JdbcColumnsOf({mysql_fetch_fields(result.get()), mysql_num_fields(result.get())});
    for (JdbcColumn& column : columns) {
      // The length that Doris announces for text is not the column's.
      if (column.type.IsText()) column.origin = JdbcColumn::Origin::kOther;
    }
    return columns;
  }
  const StatementHandle statement = connection_.Prepare(sql);
  const std::size_t count = mysql_stmt_field_count(statement.get());
  if (count == 0)
    throw Error({.cause = "the statement returns no rows", .fix = "give --query a SELECT"});
  return JdbcColumnsOf({mariadb_stmt_fetch_fields(statement.get()), count});
}

JdbcColumns JdbcSession::DescribeTable(const std::string& table,
                                       const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  std::ranges::transform(names, std::back_inserter(quoted), QuoteName);
  return Describe(
      fmt::format("SELECT {} FROM {}", names.empty() ? "*" : Join(quoted, ", "), QuoteName(table)));
}

std::string JdbcSession::FirstKeyColumn(const Address& table) {
  const std::vector<Index> indexes = ListIndexes(connection_, table);
  return indexes.empty() || indexes[0].name != "PRIMARY" ? "" : indexes[0].parts.at(0).column;
}

bool JdbcSession::LeadsAnIndex(const Address& table, const std::string& column) {
  return std::ranges::any_of(ListIndexes(connection_, table), [&](const Index& index) {
    return index.reads_ranges && EqualsIgnoreCase(index.parts.at(0).column, column);
  });
}

std::vector<std::int64_t> JdbcSession::Execute(const std::string& sql, StatementResults& results) {
  MYSQL* handle = connection_.handle();
  Query("SET SESSION autocommit = 0");
  std::vector<std::int64_t> counts;
  int status = connection_.Send(sql) ? 0 : 1;
  for (; status == 0; status = mysql_next_result(handle)) {
    if (mysql_field_count(handle) == 0) {
      counts.push_back(static_cast<std::int64_t>(mysql_affected_rows(handle)));
    } else {
      StreamRows(results);
    }
  }
  if (status < 0 && mysql_commit(handle) == 0) return counts;
  // DDL and procedures commit by themselves, so a lost answer to any statement leaves a doubt.
  if (mysql_errno(handle) == CR_SERVER_LOST) {
    throw CommitUnknown({connection_.address().ServerName(),
                         "the connection ended before the server answered",
                         "check whether the statement took effect before you run it again"});
  }
  connection_.Fail();
}

void JdbcSession::StreamRows(StatementResults& results) {
  MYSQL* handle = connection_.handle();
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> rows(mysql_use_result(handle),
                                                                      mysql_free_result);
  if (!rows) connection_.Fail();
  std::vector<std::optional<std::string_view>> values(mysql_num_fields(rows.get()));
  results.BeginRows(JdbcColumnsOf({mysql_fetch_fields(rows.get()), values.size()}));
  while (MYSQL_ROW row = mysql_fetch_row(rows.get())) {
    const unsigned long* lengths = mysql_fetch_lengths(rows.get());
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i].reset();
      if (row[i] != nullptr) values[i].emplace(row[i], lengths[i]);
    }
    results.Row(values);
  }
  if (mysql_errno(handle) != 0) connection_.Fail();
  results.EndRows();
}

}  // namespace forage::mysql
