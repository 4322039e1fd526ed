#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"

namespace forage::mysql {

// What Connector/J tells Sqoop of a column.
struct JdbcColumn {
  // The MySQL types that matter to Sqoop and that the Hive type does not tell apart.
  enum class Origin {
    kOther,
    kTinyIntOne,
    kSeveralBits,
    kUnsignedMediumInt,
    kTime,
    kLongDecimal,
    kChar,
    kVarchar,
  };

  std::string name;
  HiveType type;  // As forage reads it.
  Origin origin = Origin::kOther;
  int length = 0;  // The display size, in characters.
  bool is_nullable = true;
  int sql_type = 0;  // Of java.sql.Types.

  // Whether Java holds it as a String.
  bool IsString() const {
    return type.IsText() && origin != Origin::kTime && origin != Origin::kLongDecimal;
  }
  bool IsTime() const { return type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp; }
};

using JdbcColumns = std::vector<JdbcColumn>;

// Receives what statements return, in order.
class StatementResults {
 public:
  virtual ~StatementResults() = default;

  virtual void BeginRows(const JdbcColumns& columns) = 0;
  virtual void Row(std::span<const std::optional<std::string_view>> values) = 0;
  virtual void EndRows() = 0;
};

// A connection for the questions that Sqoop asks before it moves rows. All its text is UTF-8.
class JdbcSession {
 public:
  explicit JdbcSession(const Address& address, Access access = Access::kRead);

  Connection& connection() { return connection_; }

  // The first value of each row.
  std::vector<std::string> List(const std::string& sql);
  Connection::Rows Query(const std::string& sql) { return connection_.Query(sql); }

  // Does not run the statement.
  JdbcColumns Describe(const std::string& sql);
  // With no names, the columns that SELECT * gives.
  JdbcColumns DescribeTable(const std::string& table, const std::vector<std::string>& names = {});

  // Empty if the table has no primary key.
  std::string FirstKeyColumn(const Address& table);
  bool LeadsAnIndex(const Address& table, const std::string& column);

  // Runs the user's SQL and commits. Returns the rows that each statement with no result found.
  std::vector<std::int64_t> Execute(const std::string& sql, StatementResults& results);

 private:
  void StreamRows(StatementResults& results);

  Connection connection_;
};

}  // namespace forage::mysql
