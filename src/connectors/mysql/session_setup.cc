#include "connectors/mysql/session_setup.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mysql.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"

namespace forage::mysql {
namespace {

enum SessionKinds : unsigned { kReading = 1, kWriting = 2, kUsersOwnSql = 4 };
constexpr unsigned kTransferring = kReading | kWriting;

// What is at stake if the server rejects a setting.
enum class Stake {
  kProgress,  // The command may be slow, or may end with the server's error.
  kRows,      // Rows may be lost or changed with no error.
};

struct PinnedSetting {
  std::string_view name;
  std::string_view value;  // Spelled as SHOW VARIABLES shows it.
  Stake stake = Stake::kProgress;
  unsigned sessions = kTransferring;
};

constexpr std::string_view kWeekSeconds = "604800";
constexpr std::string_view kWeekMicros = "604800000000";

// A setting is sent only to a server that lists it.
constexpr auto kCommonSettings = std::to_array<PinnedSetting>({
    {"wait_timeout", kWeekSeconds},
    {"net_write_timeout", kWeekSeconds, Stake::kProgress, kTransferring | kUsersOwnSql},
    {"group_concat_max_len", "1073741824", Stake::kRows},
    // Doris and StarRocks. Three days is the most that StarRocks allows.
    {"query_timeout", "259200"},
    {"default_order_by_limit", "-1", Stake::kRows},
    {"binary_encoding_level", "'nested'", Stake::kRows},
});

// Doris lists some of these for its clients' sake, and takes max_execution_time = 0 for no time.
constexpr auto kTransactionalSettings = std::to_array<PinnedSetting>({
    {"autocommit", "ON", Stake::kRows, kTransferring | kUsersOwnSql},
    {"completion_type", "NO_CHAIN"},
    {"max_execution_time", "0"},
    {"information_schema_stats_expiry", "0"},
    {"sql_big_selects", "ON"},
    {"sql_buffer_result", "OFF"},
    {"sql_safe_updates", "OFF"},
    {"sql_auto_is_null", "OFF", Stake::kRows},
    {"sql_notes", "ON", Stake::kRows},
    {"unique_checks", "ON", Stake::kRows, kWriting},
    {"net_read_timeout", "3600", Stake::kProgress, kWriting},
    // MariaDB.
    {"max_statement_time", "0"},
    {"idle_transaction_timeout", "0"},
    {"idle_readonly_transaction_timeout", "0"},
    {"idle_write_transaction_timeout", "0"},
    // TiDB. The first two make a statement report its own conflicts, as savepoints need.
    {"tidb_txn_mode", "'pessimistic'", Stake::kProgress, kWriting},
    {"tidb_constraint_check_in_place_pessimistic", "ON", Stake::kProgress, kWriting},
    {"tidb_batch_commit", "OFF", Stake::kRows, kWriting},
    {"tidb_idle_transaction_timeout", "0"},
    // OceanBase.
    {"ob_query_timeout", kWeekMicros},
    {"ob_trx_timeout", kWeekMicros},
    {"ob_trx_idle_timeout", kWeekMicros},
});

// These say how the user's own SQL reads, so they stay as the server has them. Others, such as
// PAD_CHAR_TO_FULL_LENGTH, would change values.
const std::set<std::string> kSyntaxModes = {
    "ANSI_QUOTES",     "HIGH_NOT_PRECEDENCE",     "IGNORE_SPACE", "NO_BACKSLASH_ESCAPES",
    "PIPES_AS_CONCAT", "NO_UNSIGNED_SUBTRACTION", "REAL_AS_FLOAT"};

bool IsSetByUser(const Connection& connection, std::string_view name) {
  return ToLower(connection.address().session_variables).find(name) != std::string::npos;
}

// A server's init_connect may have undone the handshake's character set. A row limit would cut
// even the answer to SHOW VARIABLES, so it is raised first, to a value that every server takes.
void BeginSession(Connection& connection) {
  const std::string no_limit = fmt::format("sql_select_limit = {}", kSignedRowLimit);
  if (!connection.Try("SET NAMES utf8mb4, " + no_limit)) connection.Query("SET NAMES utf8mb4");
  const std::string& users_settings = connection.address().session_variables;
  if (!users_settings.empty()) connection.Query("SET SESSION " + users_settings);
  if (IsSetByUser(connection, "sql_select_limit")) connection.Query("SET SESSION " + no_limit);
}

ServerVariables ReadVariables(Connection& connection) {
  std::vector<std::string_view> names = IdentifyingVariables();
  names.insert(names.end(), {"sql_mode", "sql_select_limit"});
  for (const PinnedSetting& setting : kCommonSettings) names.push_back(setting.name);
  for (const PinnedSetting& setting : kTransactionalSettings) names.push_back(setting.name);
  ServerVariables variables;
  for (const auto& row : connection.Query(
           fmt::format("SHOW VARIABLES WHERE Variable_name IN ('{}')", fmt::join(names, "', '")))) {
    variables[ToLower(row.at(0))] = row.at(1);
  }
  return variables;
}

std::string SqlModeLiteral(const std::string& servers_mode, SessionKinds session) {
  std::vector<std::string> modes = Split(servers_mode, ',');
  std::erase_if(modes, [&](const std::string& mode) {
    return session == kUsersOwnSql ? mode.empty() : !kSyntaxModes.contains(mode);
  });
  if (session == kUsersOwnSql) modes.emplace_back("STRICT_TRANS_TABLES");
  if (session == kWriting) {
    modes.emplace_back("STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION");
  }
  return QuotePlainText(Join(modes, ","));
}

// All go in one statement. Only if that fails are they sent one by one, to see which was rejected.
void ApplySettings(Connection& connection, const std::vector<PinnedSetting>& settings,
                   ServerVariables& variables) {
  std::vector<std::string> assignments(settings.size());
  std::ranges::transform(settings, assignments.begin(), [](const PinnedSetting& setting) {
    return fmt::format("{} = {}", setting.name, setting.value);
  });
  if (connection.Try("SET SESSION " + Join(assignments, ", "))) return;
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const PinnedSetting& setting = settings[i];
    if (connection.Try("SET SESSION " + assignments[i]) || setting.stake != Stake::kRows) continue;
    const auto present = variables.find(setting.name);
    if (present != variables.end() && present->second == ReplaceAll(setting.value, "'", ""))
      continue;
    throw Error({connection.address().ServerName(),
                 fmt::format("the server rejects {}, without which rows could be lost or changed "
                             "({})",
                             assignments[i], Printable(mysql_error(connection.handle()))),
                 "let the user set it, or connect to the server itself and not to a proxy"});
  }
}

void SetIsolation(Connection& connection, const ServerTraits& server, SessionKinds session) {
  const bool reads_uncommitted =
      session == kReading && connection.address().reads_uncommitted && server.has_read_uncommitted;
  std::string sql = "SET SESSION TRANSACTION ISOLATION LEVEL ";
  sql += reads_uncommitted ? "READ UNCOMMITTED" : "REPEATABLE READ";
  if (server.has_read_only_sessions) sql += session == kReading ? ", READ ONLY" : ", READ WRITE";
  connection.Query(sql);
}

}  // namespace

ServerTraits SetUpSession(Connection& connection, Access access) {
  const SessionKinds session = access == Access::kRead    ? kReading
                               : access == Access::kWrite ? kWriting
                                                          : kUsersOwnSql;
  BeginSession(connection);
  ServerVariables variables = ReadVariables(connection);
  const ServerTraits server = TraitsOf(variables);
  if (session == kWriting && !server.has_transactions) {
    throw Error({connection.address().ServerName(),
                 fmt::format("the server is {}, which cannot undo a failed export", server.name),
                 "export to a file, and load that with the server's Stream Load"});
  }

  std::vector<PinnedSetting> settings = {{"sql_select_limit", server.no_row_limit, Stake::kRows}};
  const auto applies = [&](const PinnedSetting& setting) {
    // The user may choose how long a stalled import keeps the server waiting.
    const bool is_users_choice =
        setting.name == "net_write_timeout" && IsSetByUser(connection, setting.name);
    return (setting.sessions & session) != 0 && variables.contains(setting.name) &&
           !is_users_choice;
  };
  std::ranges::copy_if(kCommonSettings, std::back_inserter(settings), applies);
  const std::string sql_mode = SqlModeLiteral(variables["sql_mode"], session);
  if (server.has_transactions) {
    std::ranges::copy_if(kTransactionalSettings, std::back_inserter(settings), applies);
    settings.push_back({"sql_mode", sql_mode, Stake::kRows});
  }
  // Values then come as they are stored, which spares the server a conversion that can lose text.
  if (session == kReading && server.has_character_sets) {
    settings.push_back({"character_set_results", "NULL", Stake::kRows});
  }
  ApplySettings(connection, settings, variables);
  if (session != kUsersOwnSql && server.has_transactions) SetIsolation(connection, server, session);
  return server;
}

}  // namespace forage::mysql
