#include "connectors/mysql/innodb/export_lock.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <condition_variable>

#include "connectors/mysql/innodb/table_files.h"
#include "connectors/mysql/table_facts.h"

namespace forage::innodb {
namespace {

// New writers queue behind a request for the lock, so it gives up soon. Should this process hang,
// the server ends the lock by itself.
constexpr int kLockWaitSeconds = 2;
constexpr int kSilenceSecondsMax = 30;
constexpr std::chrono::seconds kHeartbeat(2);

// After a crash the server rolls back in the background, and FOR EXPORT does not wait for that: it
// would flush the uncommitted rows. InnoDB's own table lock does wait, but is taken on the first
// partition only. No such rollback can start later.
void WaitOutRecovery(mysql::Connection& connection, bool is_partitioned) {
  const mysql::Address& table = connection.address();
  connection.Query("SET SESSION autocommit = 0, innodb_table_locks = 1");
  connection.Query(fmt::format("LOCK TABLES {} READ", mysql::QuoteTable(table)));
  connection.Query("UNLOCK TABLES");
  connection.Query("SET SESSION autocommit = 1");
  if (!is_partitioned) return;
  const auto rollbacks = connection.Query(
      "SELECT 1 FROM information_schema.INNODB_TRX "
      "WHERE trx_mysql_thread_id = 0 AND trx_state = 'ROLLING BACK'");
  if (rollbacks.empty()) return;
  throw TransientError({table.ToString(), "the server is still rolling back after a crash",
                        "run the command again when that has ended, or leave --physical out"});
}

}  // namespace

ExportLock::ExportLock(mysql::Connection& connection,
                       const std::vector<std::filesystem::path>& files,
                       const std::function<std::vector<std::filesystem::path>()>& while_locked)
    : connection_(connection) {
  std::map<std::filesystem::path, FileStamp> earlier;
  for (const auto& file : files) {
    if (const FileStamp stamp = StampOf(DataFile(file).ExportNote())) earlier[file] = stamp;
  }
  Acquire(std::ranges::any_of(files, IsPartitionFile));
  for (const auto& file : while_locked()) {
    const std::filesystem::path note = DataFile(file).ExportNote();
    const FileStamp stamp = StampOf(note);
    if (!stamp || stamp == earlier[file]) continue;
    files_.push_back(file);
    notes_[note] = stamp;
  }
  if (files_.empty()) {
    throw Error({files.at(0).string(),
                 "the server wrote no .cfg beside this file, so it may not be the server's own",
                 "check --data-dir, and that the server may write there; or leave --physical out"});
  }
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    std::condition_variable_any never;
    std::unique_lock lock(mutex_);
    while (!never.wait_for(lock, stop, kHeartbeat, [&] { return stop.stop_requested(); }))
      Confirm("DO 0");
  });
}

void ExportLock::Acquire(bool is_partitioned) try {
  connection_.Query("SET SESSION TRANSACTION READ WRITE");  // FLUSH counts as a write.
  connection_.Query(fmt::format(
      "SET SESSION lock_wait_timeout = {0}, innodb_lock_wait_timeout = {0}, wait_timeout = {1}",
      kLockWaitSeconds, kSilenceSecondsMax));
  asked_at_ = std::chrono::steady_clock::now();
  WaitOutRecovery(connection_, is_partitioned);
  connection_.Query(
      fmt::format("FLUSH TABLES {} FOR EXPORT", mysql::QuoteTable(connection_.address())));
} catch (const Error& error) {
  const std::string place = connection_.address().ToString();
  switch (mysql_errno(connection_.handle())) {
    case ER_LOCK_WAIT_TIMEOUT:
      throw TransientError(
          {place,
           fmt::format("a transaction, a rollback or a lock kept the table busy for {} s, so "
                       "forage gave up",
                       kLockWaitSeconds),
           "run the command again when that has ended, or leave --physical out"});
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
      throw Error({place, error.text().cause,
                   "--physical needs the RELOAD (or FLUSH_TABLES) and LOCK TABLES privileges, and "
                   "PROCESS for a partitioned table"});
    default:
      throw;
  }
}

// A session that still answers still has its lock. The .cfg goes when the lock does, which shows
// a loss even through a proxy that reconnects.
void ExportLock::Confirm(const std::string& sql) try {
  if (is_released_ || is_lost_) return;
  for (const auto& [note, stamp] : notes_) is_lost_ = is_lost_ || StampOf(note) != stamp;
  connection_.Query(sql);
} catch (const Error&) {
  is_lost_ = true;
}

void ExportLock::ThrowIfKnownLost() const {
  if (!is_lost_) return;
  ThrowIfCancelled();
  throw TransientError(
      {connection_.address().ToString(),
       "the export lock was lost before the last page was read, and nothing was changed",
       "run the command again"});
}

void ExportLock::ThrowIfLost() {
  const std::scoped_lock lock(mutex_);
  Confirm("DO 0");
  ThrowIfKnownLost();
}

std::chrono::duration<double> ExportLock::Release() {
  const std::scoped_lock lock(mutex_);
  Confirm("UNLOCK TABLES");
  ThrowIfKnownLost();
  is_released_ = true;
  return std::chrono::steady_clock::now() - asked_at_;
}

}  // namespace forage::innodb
