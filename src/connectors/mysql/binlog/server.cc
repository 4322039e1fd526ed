#include "connectors/mysql/binlog/server.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/shards.h"

namespace forage::binlog {
namespace {

using SteadyClock = std::chrono::steady_clock;

// SHOW CREATE TABLE then prints the form that ReadDefinitions() parses.
constexpr const char* kPlainDefinitions = "SET SESSION sql_mode = '', sql_quote_show_create = 1";

// The database may be dropped while its log is read.
mysql::Address WithoutDatabase(const mysql::Address& address) {
  mysql::Address server = mysql::WithoutWildcards(address);
  server.database.clear();
  return server;
}

// False if it is still not done after so long.
bool PollFor(SteadyClock::duration patience, const std::function<bool()>& is_done) {
  const SteadyClock::time_point start = SteadyClock::now();
  while (!is_done()) {
    const SteadyClock::duration waited = SteadyClock::now() - start;
    if (waited > patience) return false;
    SleepUnlessCancelled(
        std::min<SteadyClock::duration>(waited / 4, std::chrono::milliseconds(100)));
  }
  return true;
}

mysql::Connection::Rows QueryAsClient(mysql::Connection& connection, const std::string& sql) try {
  return connection.Query(sql);
} catch (const Error&) {
  if (mysql_errno(connection.handle()) != ER_SPECIFIC_ACCESS_DENIED_ERROR) throw;
  throw MissingPrivilege(connection.address(), "REPLICATION CLIENT");
}

// Each number has #THREAD after it.
GtidSet OwnedGtids(std::string text) {
  for (std::size_t at = 0; (at = text.find('#', at)) != std::string::npos;)
    text.erase(at, text.find_first_not_of("0123456789", at + 1) - at);
  return GtidSet::Parse(text);
}

bool IsReplica(Server& server) {
  if (server.is_mariadb()) return server.Status("Slaves_running") != "0";
  const bool has_new_words = mysql_get_server_version(server.connection().handle()) >= 80022;
  return !QueryAsClient(server.connection(),
                        has_new_words ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS")
              .empty();
}

}  // namespace

Server::Server(const BinlogSource& source)
    : source_(source),
      connection_(WithoutDatabase(source.request.address), kPlainDefinitions),
      is_mariadb_(mariadb_connection(connection_.handle()) != 0) {
  const std::string place = connection_.address().ServerName();
  if (const std::string_view name = connection_.server().name;
      name != "MySQL" && name != "Galera") {
    throw Error({place, fmt::format("the server is {}, which has no binlog like MySQL's", name),
                 "use forage import --incremental"});
  }
  for (const auto& row : connection_.Query(
           "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'gtid_mode', 'binlog_format', "
           "'binlog_order_commits', 'log_slave_updates', 'log_replica_updates', 'version', "
           "'lower_case_table_names', 'table_definition_cache', 'wsrep_on')")) {
    settings_[ToLower(row.at(0))] = row.at(1);
  }
  if (Setting("log_bin") != "ON") {
    throw Error({place, "the server keeps no binlog, as log_bin is OFF",
                 "restart it with log_bin, a server_id and binlog_format = ROW"});
  }
  identity_ = ServerIdentity(connection_);
}

TableScope Server::Scope() const {
  return {source_.request.address,
          static_cast<int>(ParseInteger(Setting("lower_case_table_names")).value_or(0))};
}

std::string Server::Setting(const std::string& name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? "" : found->second;
}

std::string Server::Status(const std::string& name) {
  const auto rows = connection_.Query("SHOW GLOBAL STATUS LIKE " + mysql::QuotePlainText(name));
  return rows.empty() ? "" : rows[0].at(1);
}

std::string Server::Value(const std::string& expression) {
  return connection_.Query("SELECT " + expression).at(0).at(0);
}

std::vector<std::string> Server::LogStatus() {
  const bool has_new_words =
      !is_mariadb_ && mysql_get_server_version(connection_.handle()) >= 80200;
  return QueryAsClient(connection_, has_new_words ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS")
      .at(0);
}

Position Server::WrittenEnd() {
  const std::vector<std::string> status = LogStatus();
  const auto offset = static_cast<std::uint64_t>(ParseInteger(status.at(1)).value_or(0));
  return {.server = identity_,
          .file = status[0],
          .point = {FileNumber(status[0]), offset},
          .has_gtids = has_gtids()};
}

// A transaction is written to the log first, and other sessions see it a moment later. Under
// semi-synchronous replication or a delayed sync, that can be seconds.
Position Server::End() {
  Position end = WrittenEnd();
  if (is_mariadb_) {
    end = EndWithGtids(end);
    Await([&] {
      const auto rows = connection_.Query("SHOW STATUS LIKE 'binlog_snapshot_%'");
      const auto offset = static_cast<std::uint64_t>(ParseInteger(rows.at(1).at(1)).value_or(0));
      return FilePoint{FileNumber(rows[0].at(1)), offset} >= end.point;
    });
    return end;
  }
  if (!Setting("gtid_mode").starts_with("OFF")) {
    // All of the earlier files' transactions are executed.
    if (!AreOwnedGtidsReleased()) end.point.offset = kFirstEventOffset;
    end = EndWithGtids(end);
    Await([&] { return Executed().Contains(end.gtids); });
  } else {
    end.gtids = Executed();
  }
  if (!has_gtids()) AwaitAnonymous(end);
  return end;
}

// The server's set must have all that lies before `written`. It may have any of what came since.
Position Server::EndWithGtids(const Position& written) {
  GtidSet gtids = Executed();
  Position end = WrittenEnd();
  Scan(written, end.point, [&](const LoggedTransaction& transaction) {
    if (!transaction.gtid.source.empty()) gtids.Add(transaction.gtid);
  });
  end.gtids = std::move(gtids);
  return end;
}

// A transaction owns its GTID until it is visible. On a replica it does from its start.
bool Server::AreOwnedGtidsReleased() {
  const auto owned = [&] { return OwnedGtids(Value("@@GLOBAL.gtid_owned")); };
  const GtidSet first = owned();
  return first.Text().empty() || PollFor(std::chrono::seconds(1), [&] {
           return first.Intersection(owned()).Text().empty();
         });
}

// The server counts the transactions that are written and not yet visible. They become visible in
// the log's order, so none lies before `written` if at least that many lie after it.
void Server::AwaitAnonymous(const Position& written) {
  const auto count_waiting = [&] {
    return ParseInteger(Status("Ongoing_anonymous_transaction_count")).value_or(0);
  };
  if (PollFor(std::chrono::milliseconds(3), [&] { return count_waiting() == 0; })) return;
  const bool is_ordered = Setting("binlog_order_commits") == "ON";
  Position counted = written;
  std::int64_t later = 0;
  Await([&] {
    if (is_ordered) {
      Position end = WrittenEnd();
      Scan(counted, end.point, [&](const LoggedTransaction& transaction) {
        later += transaction.gtid.source.empty() ? 1 : 0;
      });
      counted = std::move(end);
    }
    return count_waiting() <= later;
  });
}

void Server::Await(const std::function<bool()>& is_done) {
  if (PollFor(connection_.address().read_timeout, is_done)) return;
  throw TransientError({connection_.address().ServerName(),
                        "a transaction that is in the binlog has not finished its commit",
                        "check the server's semi-synchronous replicas, or raise --read-timeout"});
}

std::vector<BinlogFile> Server::Files() {
  std::vector<BinlogFile> files;
  for (const auto& row : QueryAsClient(connection_, "SHOW BINARY LOGS")) {
    const auto size = static_cast<std::uint64_t>(ParseInteger(row.at(1)).value_or(0));
    files.push_back({row[0], {FileNumber(row[0]), size}});
  }
  return files;
}

GtidSet Server::Executed() {
  return GtidSet::Parse(Value(is_mariadb_ ? "@@GLOBAL.gtid_binlog_pos" : "@@GLOBAL.gtid_executed"));
}

GtidSet Server::Purged(const std::vector<BinlogFile>& files) {
  return GtidSet::Parse(Value(
      is_mariadb_ ? fmt::format("BINLOG_GTID_POS({}, 4)", mysql::QuotePlainText(files.at(0).name))
                  : "@@GLOBAL.gtid_purged"));
}

void Server::CheckIsLogged(const std::string& database) {
  const std::vector<std::string> status = LogStatus();
  const auto lists = [&](const std::string& names) {
    return std::ranges::count(Split(names, ','), database) > 0;
  };
  const bool has_choice = !status.at(2).empty();
  if (has_choice ? lists(status[2]) : !lists(status.at(3))) return;
  const char* option = has_choice ? "binlog-do-db" : "binlog-ignore-db";
  throw Error({connection_.address().ServerName(),
               fmt::format("the server's {} leaves the database {} out of the binlog", option,
                           Quoted(database)),
               "change that option, and restart the server"});
}

std::unique_ptr<RawEvents> Server::Dump(DumpRequest request) {
  request.server = identity_;
  return OpenDump(connection_.address(), request);
}

PreparedTransactions Server::Scan(const Position& from, FilePoint to,
                                  const std::function<void(const LoggedTransaction&)>& visit) {
  using Step = Transactions::Step;
  if (from.point >= to) return {};
  Transactions log(Dump({.file = from.file, .offset = from.point.offset}), source_.scratch_folder);
  while (true) {
    const Step step = log.Next();
    if (step == Step::kEnd)
      throw TransientError(
          {connection_.address().ServerName(), "the server stopped sending its binlog"});
    if (step == Step::kEvent || step == Step::kGap) continue;
    const bool has_ended = step == Step::kCommit || step == Step::kRollback;
    if (has_ended && !from.Includes(log.current())) visit(log.current());
    if (log.stream().end() >= to) return std::move(log.prepared());
  }
}

std::string CheckServer(Server& server) {
  const mysql::Address& address = server.source().request.address;
  const Position end = server.WrittenEnd();
  server.Dump({.file = end.file, .waits_at_end = false})->Next();
  if (!address.database_pattern) {
    server.connection().Query("USE " + QuoteName(address.database));
    server.CheckIsLogged(address.database);
  }
  const bool logs_others =
      server.Setting("log_slave_updates") == "ON" || server.Setting("log_replica_updates") == "ON";
  if (!logs_others && (server.Setting("wsrep_on") == "ON" || IsReplica(server))) {
    throw Error(
        {address.ServerName(),
         "the server takes changes from others and does not log them, as log_slave_updates is OFF",
         "restart it with log_slave_updates, or name the server that is written to"});
  }
  return fmt::format("{} {}, with binlog_format = {} and {}GTIDs",
                     server.is_mariadb() ? "MariaDB" : "MySQL",
                     Printable(server.Setting("version")), server.Setting("binlog_format"),
                     server.has_gtids() ? "" : "no ");
}

}  // namespace forage::binlog
