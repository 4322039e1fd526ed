#include "connectors/mysql/write/commit_outcome.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include "base/console.h"
#include "base/text.h"
#include "connectors/mysql/write/new_table.h"

namespace forage::mysql {
namespace {

std::string LockName(const Address& address) {
  return fmt::format("'forage export {:016x}'",
                     StableHash(ToLower(address.database + '.' + address.table)));
}

// Nothing if the server refuses the expression.
std::optional<std::string> TryValue(Connection& connection, const std::string& expression) {
  try {
    return connection.Query("SELECT " + expression).at(0).at(0);
  } catch (const Error&) {
    connection.FailUnlessRefusal(mysql_errno(connection.handle()),
                                 mysql_error(connection.handle()));
    return std::nullopt;
  }
}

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

bool AwaitTurn(Connection& connection, std::chrono::seconds timeout) {
  const Address& address = connection.address();
  const std::string lock = LockName(address);
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (bool is_announced = false;; is_announced = true) {
    const std::optional<std::string> answer =
        TryValue(connection, fmt::format("GET_LOCK({}, 1)", lock));
    if (!answer || answer == "1") return answer.has_value();
    std::string holder = "another export";
    if (const auto id = TryValue(connection, fmt::format("IS_USED_LOCK({})", lock))) {
      holder += ", on MySQL's connection " + *id;
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      throw TransientError(
          {address.ToString(), "timed out waiting for " + holder,
           "let it finish, KILL that connection, or raise the setting lock_timeout"});
    }
    if (!is_announced)
      PrintMessage(fmt::format("Waiting for {}, to finish with {}.", holder, address.table));
  }
}

void EndTurn(Connection& connection) {
  if (connection.server().frees_locks_on_close) return;
  try {
    connection.GuardTransaction(false);
    connection.Execute("ROLLBACK");
    connection.Query(fmt::format("SELECT RELEASE_LOCK({})", LockName(connection.address())));
  } catch (const Error&) {  // The server frees it later by itself.
    connection.Abort();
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
