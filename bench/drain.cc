// The floor for any client: reads every row on the binary protocol, with no character set
// conversion, and throws it away.
//
//   drain URL

#include <fmt/format.h>
#include <mysql.h>

#include <cstdint>

#include "connectors/mysql/connection.h"

int main(int /*argc*/, char** argv) try {
  using namespace forage::mysql;
  Connection connection(ParseAddress(argv[1], {}, {}));
  const std::string sql = "SELECT * FROM " + forage::QuoteName(connection.address().table);
  MYSQL_STMT* statement = mysql_stmt_init(connection.handle());
  if (mysql_stmt_prepare(statement, sql.data(), sql.size()) != 0 ||
      mysql_stmt_execute(statement) != 0) {
    connection.Fail(mysql_stmt_errno(statement), mysql_stmt_error(statement));
  }
  std::int64_t rows = 0;
  while (mysql_stmt_fetch(statement) == 0) ++rows;
  fmt::println("{}", rows);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
