#include "connectors/mysql/write/commit_outcome.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include "base/console.h"
#include "base/text.h"
#include "connectors/mysql/write/new_table.h"

namespace forage::mysql {
namespace {

struct MarkedTable {
  std::string name;
  std::string comment;  // After the id.
};

std::optional<MarkedTable> TableMarkedWith(Connection& connection, const std::string& commit_id) {
  const Connection::Rows rows = connection.Query(
      fmt::format("SELECT TABLE_NAME, TABLE_COMMENT FROM information_schema.TABLES "
                  "WHERE TABLE_SCHEMA = DATABASE() AND TABLE_COMMENT LIKE '{}%'",
                  commit_id));
  if (rows.empty()) return std::nullopt;
  return MarkedTable{rows[0].at(0), rows[0].at(1).substr(commit_id.size())};
}

}  // namespace

void AwaitTurn(Connection& connection, std::chrono::seconds timeout) {
  const Address& address = connection.address();
  const std::string lock = fmt::format("'forage export {:016x}'",
                                       StableHash(ToLower(address.database + '.' + address.table)));
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (bool is_announced = false;; is_announced = true) {
    const auto answer =
        connection.Query(fmt::format("SELECT GET_LOCK({0}, 1), IS_USED_LOCK({0})", lock)).at(0);
    if (answer.at(0) == "1") return;
    const std::string holder = "another export, on MySQL's connection " + answer.at(1);
    if (std::chrono::steady_clock::now() >= deadline) {
      throw PassingError(
          {address.ToString(), "timed out waiting for " + holder,
           "let it finish, KILL that connection, or raise the setting lock_timeout"});
    }
    if (!is_announced)
      PrintMessage(fmt::format("Waiting for {}, to finish with {}.", holder, address.table));
  }
}

std::string NameByAddress(const Address& address) {
  const std::string server = address.socket.empty()
                                 ? fmt::format("{}:{}", ToLower(address.host), address.port)
                                 : address.socket;
  return Join({server, address.database, address.table}, "\n");
}

// A cloned machine keeps its server_uuid, and MariaDB has none.
std::string NameByServer(Connection& connection) {
  const Address& address = connection.address();
  std::vector<std::string> parts =
      connection.Query("SELECT @@lower_case_table_names, @@hostname, @@port, @@datadir").at(0);
  for (const auto& row : connection.Query("SHOW VARIABLES LIKE 'server_uuid'"))
    parts.push_back(row.at(1));
  const std::string table = address.database + '\n' + address.table;
  parts.push_back(parts[0] == "0" ? table : ToLower(table));
  return Join(parts, "\n");
}

bool EndPrepared(Connection& connection, const std::string& commit_id, bool commits) {
  if (connection.Try(fmt::format("XA {} '{}'", commits ? "COMMIT" : "ROLLBACK", commit_id)))
    return true;
  const unsigned int number = mysql_errno(connection.handle());
  if (number != ER_XAER_NOTA) connection.Fail();
  return false;
}

// A comment that the server might refuse would take the id with it.
std::string CommentWithCommitId(const std::string& commit_id, const std::string& comment) {
  return IsStorableComment(commit_id + comment) ? commit_id + comment : commit_id;
}

std::optional<bool> WasPublished(Connection& connection, const std::string& commit_id) {
  const std::optional<MarkedTable> table = TableMarkedWith(connection, commit_id);
  if (!table) return std::nullopt;
  return !table->name.starts_with(ScratchPrefix(connection.address().table));
}

void RemoveCommitComment(Connection& connection, const std::string& commit_id) {
  const std::optional<MarkedTable> table = TableMarkedWith(connection, commit_id);
  if (!table) return;
  // New queries would queue behind an ALTER that waits for a reader.
  connection.Execute("SET SESSION lock_wait_timeout = 1");
  try {
    connection.Execute(fmt::format("ALTER TABLE {} COMMENT = {}", QuoteName(table->name),
                                   EscapedLiteral(connection, table->comment)));
  } catch (const Error& error) {
    PrintMessage(
        fmt::format("Warning: the table keeps the comment {}: {}", commit_id, error.what()));
  }
  connection.Try("SET SESSION lock_wait_timeout = DEFAULT");
}

}  // namespace forage::mysql
