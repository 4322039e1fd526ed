#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/quoting.h"
#include "connectors/mysql/address.h"
#include "connectors/mysql/server_traits.h"
#include "connectors/mysql/type_mapping.h"

struct st_mysql;
struct st_mysql_res;
struct st_mysql_stmt;

namespace forage::mysql {

// A UTF-8 literal that means the same under any sql_mode.
std::string QuoteText(std::string_view text);
// The same, but in plain quotes if nothing needs escaping. Doris and StarRocks know no other form.
std::string QuotePlainText(std::string_view text);

// Sets the zone in which TIMESTAMP values are shown: a name, or an offset such as +08:00.
std::string TimeZoneStatement(const std::string& zone);

using StatementHandle = std::unique_ptr<st_mysql_stmt, void (*)(st_mysql_stmt*)>;
using ResultHandle = std::unique_ptr<st_mysql_res, void (*)(st_mysql_res*)>;

enum class Access {
  kRead,
  kWrite,      // Strict, whatever the server's sql_mode.
  kStatement,  // For the user's own SQL: the server's settings, but strict, and results in UTF-8.
  kScript,     // The same, with several statements in one query.
};

// One session, with every setting pinned that could cut or change a result.
// A request to cancel ends whatever it is waiting for. A refused or lost connection, a deadlock
// and a lock wait that timed out throw TransientError.
class Connection {
 public:
  // With no password, and a server that wants one, it asks on the terminal, once for each
  // account and process.
  explicit Connection(Address address, Access access = Access::kRead, bool ignores_cancel = false);
  // `setup` is a statement that changes the session's settings, or is empty. Under SessionReuse, a
  // session for reading is reused only if its settings are changed in no other way.
  Connection(Address address, const std::string& setup, Access access = Access::kRead,
             bool ignores_cancel = false);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  const Address& address() const { return address_; }
  st_mysql* handle() const { return handle_.get(); }
  const ServerTraits& server() const { return server_; }

  // For small results. NULL comes as an empty string.
  using Rows = std::vector<std::vector<std::string>>;
  Rows Query(const std::string& sql, std::vector<ResultColumn>* columns = nullptr);

  // For an answer that never changes, which each session then asks for only once.
  const Rows& QueryConstant(const std::string& sql);

  // Returns the rows that the statement found, changed or not.
  std::int64_t Execute(const std::string& sql);
  // False if the server refuses the statement for good.
  bool Try(const std::string& sql);
  // The same for LOAD DATA LOCAL. The server gets `stream`, whatever file it names.
  bool TryLoad(const std::string& sql, std::string_view stream);

  // The rows are still to be fetched, and the connection is busy until they have been.
  ResultHandle Stream(const std::string& sql);
  StatementHandle Prepare(const std::string& sql);
  // Sends a statement, and leaves its answer to the caller. False if it failed.
  bool Send(const std::string& sql);

  bool IsInTransaction() const;
  // While this is on, a statement that ends the open transaction throws CommitUnknown.
  void GuardTransaction(bool is_on) { guards_transaction_ = is_on; }
  // For a statement that was run through the handle.
  void CheckTransaction();
  [[noreturn]] void FailEndedTransaction();
  bool has_transaction_ended() const { return has_transaction_ended_; }

  void SetTimeZone(const std::string& zone) { Query(TimeZoneStatement(zone)); }

  // Makes closing immediate, where the library would first read the rest of a result.
  void Abort() const;
  // Ends the running statement from another connection, if the server answers at once.
  void KillQuery() const;
  // The number by which another connection to the same address can KILL this one.
  std::string SessionId();
  // For what must run to its end, such as a COMMIT.
  void IgnoreCancel();

  // Call it before a wait, so that a failure can tell a time-out from a broken connection.
  void NoteActivity() { last_activity_ = std::chrono::steady_clock::now(); }
  // Throws the error for a failed call, given the library's number and text.
  [[noreturn]] void Fail(unsigned int number, std::string_view message) const;
  [[noreturn]] void Fail() const;
  // Returns only if the server refused the one statement, and the transaction goes on.
  void FailUnlessRefusal(unsigned int number, std::string_view message) const;

 private:
  using Handle = std::unique_ptr<st_mysql, void (*)(st_mysql*)>;

  struct IdleSession;

  void Connect(const std::string& setup);
  void WatchSocket();
  void ForgetSocket();
  std::string ReuseKey(const std::string& setup) const;
  void NoteStatement(std::string_view sql);
  bool TryToResume();
  void OfferForReuse();
  bool TryConnect(Handle& handle, std::chrono::seconds timeout) const;
  bool TrySignIn();
  bool FollowProxy(unsigned int number, std::string_view message);

  Address address_;
  Access access_;
  bool ignores_cancel_;
  Handle handle_;
  ServerTraits server_;
  std::string routing_comment_;            // For ProxySQL, before each statement. Usually empty.
  std::map<std::string, Rows> constants_;  // By their queries.
  std::string reuse_key_;
  mutable std::atomic<bool> is_reusable_ = false;
  bool guards_transaction_ = false;
  bool has_transaction_ended_ = false;
  unsigned long session_id_ = 0;
  int socket_ = -1;  // Our own duplicate: the library closes its one at any failure.
  std::optional<OnCancel> on_cancel_;
  std::chrono::steady_clock::time_point last_activity_;
};

}  // namespace forage::mysql
