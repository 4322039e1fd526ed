#include "connectors/mysql/snapshot.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <future>
#include <set>
#include <span>

#include "base/job.h"
#include "base/parallel.h"
#include "base/text.h"
#include "connectors/mysql/table_facts.h"

namespace forage::mysql {
namespace {

using std::chrono::milliseconds;

constexpr int kLockAttempts = 4;
constexpr milliseconds kPauseBetweenLocks(250);
constexpr std::size_t kJoinedTablesMax = 32;

// Should this process hang, the server ends the wait for the lock, and then the lock, by itself.
// Without autocommit, MariaDB too waits for the transactions that have written.
constexpr const char* kLockerSettings =
    "SET SESSION lock_wait_timeout = 1, innodb_lock_wait_timeout = 1, wait_timeout = 3, "
    "autocommit = 0";

void OnEachReader(const std::vector<Connection*>& readers,
                  const std::vector<std::string>& statements) {
  ParallelFor(readers.size(), readers.size(), [&](std::size_t index) {
    for (const std::string& sql : statements) readers[index]->Query(sql);
  });
}

// Takes the tables' metadata locks, and no snapshot yet. Without the locks a table could be
// swapped by RENAME before it is read, and an older snapshot sees the new one empty.
// CONNECTION_ID() keeps a query cache from answering.
std::vector<std::string> HoldStatements(const std::vector<std::string>& tables) {
  std::vector<std::string> statements = {"START TRANSACTION"};
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (i % kJoinedTablesMax == 0) {
      statements.push_back("SELECT CONNECTION_ID() FROM " + tables[i]);
    } else {
      statements.back() += ", " + tables[i];
    }
  }
  for (std::size_t i = 1; i < statements.size(); ++i) statements[i] += " LIMIT 0";
  return statements;
}

// A transaction's first read fixes its snapshot.
std::string FirstRead(const std::vector<std::string>& tables) {
  return fmt::format("SELECT CONNECTION_ID() FROM {} LIMIT 1", tables.front());
}

// A proxy may spread connections over replicas.
bool ReachOneServer(Connection& locker, const std::vector<Connection*>& readers) {
  const std::string sql = "SELECT @@hostname, @@port, @@server_id /*!50700 , @@server_uuid */";
  const Connection::Rows server = locker.Query(sql);
  return std::ranges::all_of(readers, [&](Connection* each) { return each->Query(sql) == server; });
}

// The server's own time-out is at least a second, and starts anew for each table.
void LockOrGiveUp(Connection& locker, Connection& other, const std::vector<std::string>& tables) {
  const std::string id = locker.SessionId();
  const std::string sql = fmt::format("LOCK TABLES {} READ", Join(tables, " READ, "));
  const milliseconds patience(std::min<std::size_t>(250 + tables.size(), 1000));
  auto locking = std::async(std::launch::async, InThisJob([&] { locker.Query(sql); }));
  if (locking.wait_for(patience) == std::future_status::timeout) other.Query("KILL QUERY " + id);
  locking.get();
}

bool WasDenied(Connection& connection) {
  const unsigned int number = mysql_errno(connection.handle());
  return number == ER_DBACCESS_DENIED_ERROR || number == ER_TABLEACCESS_DENIED_ERROR;
}

struct LockFailure {
  std::string reason;
  bool may_pass = false;
};

std::optional<LockFailure> TryUnderLock(const std::vector<Connection*>& readers,
                                        const std::vector<std::string>& tables) {
  std::optional<Connection> locker;
  try {
    locker.emplace(readers[0]->address());
    if (!ReachOneServer(*locker, readers)) return {{"the connections reach different servers"}};
    OnEachReader(readers, HoldStatements(tables));
    locker->Query(kLockerSettings);
    LockOrGiveUp(*locker, *readers[0], tables);
    OnEachReader(readers, {FirstRead(tables)});
    locker->Query("UNLOCK TABLES");  // If this works, the lock was held throughout.
    return std::nullopt;
  } catch (const Error& error) {
    ThrowIfCancelled();
    switch (locker ? mysql_errno(locker->handle()) : 0) {
      case ER_DBACCESS_DENIED_ERROR:
      case ER_TABLEACCESS_DENIED_ERROR:
        return {{"the user lacks the LOCK TABLES privilege"}};
      case ER_QUERY_INTERRUPTED:
      case ER_LOCK_WAIT_TIMEOUT:
        return {{"other sessions' open transactions left no moment for a brief lock", true}};
      default:
        return {{fmt::format("the brief lock failed ({})", error.text().cause), true}};
    }
  }
}

}  // namespace

std::optional<std::string> ShareSnapshot(const std::vector<Connection*>& readers,
                                         const std::vector<Address>& tables) {
  std::vector<std::string> names;
  std::ranges::transform(tables, std::back_inserter(names), QuoteTable);
  if (readers.size() == 1) {
    OnEachReader(readers, HoldStatements(names));
    OnEachReader(readers, {FirstRead(names)});
    return std::nullopt;
  }
  // An ALTER that came between two readers would wait for one, and keep the other waiting.
  OnEachReader(readers, {"SET SESSION lock_wait_timeout = 1"});
  std::optional<LockFailure> failure;
  for (int attempt = 1; (failure = TryUnderLock(readers, names)); ++attempt) {
    OnEachReader(readers, {"ROLLBACK"});
    if (!failure->may_pass || attempt == kLockAttempts) break;
    SleepUnlessCancelled(kPauseBetweenLocks);
  }
  OnEachReader(readers, {"SET SESSION lock_wait_timeout = DEFAULT"});
  return failure ? std::optional(failure->reason) : std::nullopt;
}

std::optional<std::string> StartSnapshots(const std::vector<Connection*>& readers,
                                          const std::vector<Address>& tables) {
  ShareSnapshot({readers[0]}, tables);
  for (Connection* reader : std::span(readers).subspan(1)) {
    reader->Query("SET SESSION lock_wait_timeout = 1");
    try {
      ShareSnapshot({reader}, tables);
    } catch (const TransientError&) {
      if (mysql_errno(reader->handle()) != ER_LOCK_WAIT_TIMEOUT) throw;
      OnEachReader(readers, {"ROLLBACK"});
      return "an ALTER waited for the first connection, and the others for the ALTER";
    }
  }
  return std::nullopt;
}

bool TryBriefLock(Connection& locker, Connection& other, const std::vector<Address>& tables,
                  bool& is_denied) try {
  std::vector<std::string> names;
  std::ranges::transform(tables, std::back_inserter(names), QuoteTable);
  locker.Query(kLockerSettings);
  LockOrGiveUp(locker, other, names);
  return true;
} catch (const Error&) {
  ThrowIfCancelled();
  is_denied = WasDenied(locker);
  return false;
}

const ListedTable* FindWithoutTransactions(Connection& connection,
                                           const std::vector<ListedTable>& tables) {
  std::set<std::string> known = {"", "InnoDB"};  // A view has no engine.
  for (const ListedTable& table : tables) {
    if (!known.insert(table.facts.engine).second) continue;
    if (connection
            .Query("SELECT 1 FROM information_schema.ENGINES WHERE TRANSACTIONS = 'YES' AND ENGINE "
                   "= " +
                   QuoteText(table.facts.engine))
            .empty())
      return &table;
  }
  return nullptr;
}

void LockAgainstWriters(Connection& reader, const std::vector<Address>& tables,
                        const ListedTable& cause) {
  std::vector<std::string> names;
  std::ranges::transform(tables, std::back_inserter(names), QuoteTable);
  // Without autocommit, the InnoDB tables among them are read in one transaction.
  reader.Query("SET SESSION lock_wait_timeout = 60, autocommit = 0");
  try {
    // LOCAL lets others go on adding rows to a MyISAM table, and hides those rows from the reader.
    reader.Query(fmt::format("LOCK TABLES {} READ LOCAL", Join(names, " READ LOCAL, ")));
  } catch (const Error&) {
    if (!WasDenied(reader)) throw;
    throw Error(
        {.place = "shard " + Printable(ShardName(cause.address)),
         .cause = fmt::format("its engine {} has no snapshots, so without a lock a row that moves "
                              "between shards could be missed or doubled",
                              Printable(cause.facts.engine)),
         .fix =
             "grant the user LOCK TABLES on the shards' databases, or name one shard at a time"});
  }
}

}  // namespace forage::mysql
