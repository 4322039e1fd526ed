#include "connectors/mysql/connection.h"

#include <dlfcn.h>
#include <errmsg.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/text.h"
#include "connectors/interface/session_reuse.h"
#include "connectors/mysql/credentials.h"
#include "connectors/mysql/session_setup.h"
#include "connectors/mysql/tls.h"

namespace forage::mysql {
namespace {

// Beside the library, wherever the package was unpacked.
std::string PluginFolder() {
  Dl_info library = {};
  dladdr(dlsym(RTLD_DEFAULT, "mariadb_cancel"), &library);
  return std::filesystem::path(library.dli_fname).parent_path() / "plugin";
}

// The library's own handler would open whatever file the server names.
void OfferStream(MYSQL* session, std::string_view* stream) {
  mysql_set_local_infile_handler(
      session,
      [](void** state, const char* /*file*/, void* offered) {
        *state = offered;
        return offered == nullptr ? 1 : 0;
      },
      [](void* state, char* into, unsigned int room) {
        auto& rest = *static_cast<std::string_view*>(state);
        const std::size_t size = rest.copy(into, room);
        rest.remove_prefix(size);
        return static_cast<int>(size);
      },
      [](void* /*state*/) {},
      [](void* /*state*/, char* message, unsigned int room) {
        *fmt::format_to_n(message, room - 1, "the server asked for a file, and got none").out = 0;
        return CR_UNKNOWN_ERROR;
      },
      stream);
}

bool IsLostConnection(unsigned int number) {
  return number == CR_SERVER_LOST || number == CR_SERVER_GONE_ERROR ||
         number == CR_SSL_CONNECTION_ERROR || number == CR_ERR_NET_READ ||
         number == CR_ERR_NET_WRITE;
}

// Every failure of TLS has one number. Only the text shows that the connection was cut: it then
// ends with the system's error number, or is OpenSSL's for an early end.
bool IsCutHandshake(unsigned int number, std::string_view message) {
  return number == CR_SSL_CONNECTION_ERROR &&
         (message.ends_with(')') || message.ends_with("unexpected eof while reading"));
}

bool IsOverConnectionLimit(unsigned int number) {
  return number == ER_CON_COUNT_ERROR || number == ER_USER_LIMIT_REACHED ||
         number == ER_TOO_MANY_USER_CONNECTIONS;
}

bool MayPass(unsigned int number) {
  static const std::set<unsigned int> numbers = {
      CR_CONNECTION_ERROR,          CR_CONN_HOST_ERROR,   CR_UNKNOWN_HOST,    CR_SERVER_LOST,
      CR_SERVER_GONE_ERROR,         ER_CON_COUNT_ERROR,   ER_SERVER_SHUTDOWN, ER_USER_LIMIT_REACHED,
      ER_TOO_MANY_USER_CONNECTIONS, ER_LOCK_WAIT_TIMEOUT, ER_LOCK_DEADLOCK,   ER_CONNECTION_KILLED};
  return numbers.contains(number);
}

std::string FixForServerError(unsigned int number, const Address& address, Access access) {
  switch (number) {
    case ER_ACCESS_DENIED_ERROR:
      return fmt::format("check the user, and the password in {}", address.password_sources);
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
      return access == Access::kRead ? "check the name, and grant the user SELECT on it; if the "
                                       "user may read only some columns, list those with --columns"
                                     : "check the name, and grant the user that right";
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
      return "run the command again when the other transaction has ended";
    case ER_TABLE_NOT_LOCKED:
      return access == Access::kRead ? "shards with no snapshots are read under a lock, so leave "
                                       "other tables out of --where"
                                     : "";
    case ER_OPTION_PREVENTS_STATEMENT:
      return "use a server without that option, such as the primary of a read-only replica";
    case ER_RECORD_FILE_FULL:
      return "free space on the server";
    case ER_TRANS_CACHE_FULL:
    case ER_LOCK_TABLE_FULL:
      return "raise the server's limit, or write fewer rows in one run";
    case ER_BAD_DB_ERROR:
    case ER_NO_SUCH_TABLE:
      return "check the name and its letter case";
    case ER_UNKNOWN_TIME_ZONE:
      return "use UTC or an offset such as +08:00, or load the server's time zone tables";
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
      return "check the address, and that the server is running";
    case CR_SSL_CONNECTION_ERROR:
      return "check --ssl-mode and --ssl-ca";
    default:
      return "";
  }
}

}  // namespace

std::string QuoteText(std::string_view text) {
  return fmt::format("_utf8mb4 X'{:02X}'",
                     fmt::join(std::vector<std::uint8_t>(text.begin(), text.end()), ""));
}

std::string QuotePlainText(std::string_view text) {
  const bool needs_escaping = std::ranges::any_of(
      text, [](unsigned char byte) { return byte < ' ' || byte == '\'' || byte == '\\'; });
  return needs_escaping || !IsValidUtf8(text) ? QuoteText(text) : fmt::format("'{}'", text);
}

// A server with no time zone tables knows offsets only.
std::string TimeZoneStatement(const std::string& zone) {
  return "SET SESSION time_zone = " +
         QuotePlainText(EqualsIgnoreCase(zone, "UTC") ? "+00:00" : zone);
}

Connection::Connection(Address address, Access access, bool ignores_cancel)
    : Connection(std::move(address), "", access, ignores_cancel) {}

Connection::Connection(Address address, const std::string& setup, Access access,
                       bool ignores_cancel)
    : address_(std::move(address)),
      access_(access),
      ignores_cancel_(ignores_cancel),
      handle_(nullptr, mysql_close) {
  const bool reuses = access_ == Access::kRead && SessionReuse::IsOn();
  if (reuses) reuse_key_ = ReuseKey(setup);
  if (!reuses || !TryToResume()) Connect(setup);
  session_id_ = mysql_thread_id(handle());
  is_reusable_ = reuses;
}

Connection::~Connection() {
  OfferForReuse();
  ForgetSocket();
}

void Connection::Connect(const std::string& setup) {
  while (!TrySignIn()) {
    if (!IsOverConnectionLimit(mysql_errno(handle())) || !SessionReuse::CloseAll()) Fail();
    SleepUnlessCancelled(std::chrono::milliseconds(200));  // For the server to count them off.
  }
  server_ = SetUpSession(*this, access_);
  if (!setup.empty()) Query(setup);
  WatchSocket();
}

void Connection::WatchSocket() {
  socket_ = fcntl(mysql_get_socket(handle()), F_DUPFD_CLOEXEC, 0);
  if (!ignores_cancel_) on_cancel_.emplace([this] { Abort(); });
}

void Connection::ForgetSocket() {
  on_cancel_.reset();
  if (socket_ >= 0) close(std::exchange(socket_, -1));
}

bool Connection::TrySignIn() {
  const auto connect = [&] { return TryConnect(handle_, address_.read_timeout); };
  if (address_.password) return connect();
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, Secret> typed_passwords;
  const std::pair account(address_.ServerName(), address_.user);
  const auto recall = [&] {
    if (typed_passwords.contains(account)) address_.password = typed_passwords.at(account);
    return address_.password.has_value();
  };
  std::unique_lock lock(mutex);
  recall();
  lock.unlock();
  if (connect()) return true;
  if (address_.password || mysql_errno(handle()) != ER_ACCESS_DENIED_ERROR) return false;
  // Threads that need the password meanwhile wait here for the one that asks.
  lock.lock();
  if (!recall()) address_.password = AskPassword(address_);
  if (!address_.password || !connect()) return false;
  typed_passwords.insert_or_assign(account, *address_.password);
  return true;
}

bool Connection::TryConnect(Handle& handle, std::chrono::seconds timeout) const {
  handle.reset(mysql_init(nullptr));
  MYSQL* const session = handle.get();
  if (session == nullptr) throw std::bad_alloc();
  const auto read_seconds = static_cast<unsigned int>(timeout.count());
  const unsigned int connect_seconds =
      std::min<unsigned int>(read_seconds, address_.connect_timeout.count());
  const unsigned int protocol =
      address_.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned int serves_stream = access_ == Access::kWrite ? 1 : 0;
  const std::size_t packet_max_bytes = 1 << 30;
  mysql_optionsv(session, MYSQL_OPT_CONNECT_TIMEOUT, &connect_seconds);
  mysql_optionsv(session, MYSQL_OPT_READ_TIMEOUT, &read_seconds);
  mysql_optionsv(session, MYSQL_OPT_WRITE_TIMEOUT, &read_seconds);
  mysql_optionsv(session, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_optionsv(session, MYSQL_OPT_MAX_ALLOWED_PACKET, &packet_max_bytes);
  mysql_optionsv(session, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(session, MYSQL_PLUGIN_DIR, PluginFolder().c_str());
  mysql_optionsv(session, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "forage");
  // A server gets neither our files nor, by naming another plugin, the password in the clear.
  mysql_optionsv(session, MYSQL_OPT_LOCAL_INFILE, &serves_stream);
  OfferStream(session, nullptr);
  mysql_optionsv(session, MARIADB_OPT_RESTRICTED_AUTH,
                 "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519");
  ConfigureTls(session, address_);
  const unsigned long flags = (access_ == Access::kRead ? 0 : CLIENT_FOUND_ROWS) |
                              (access_ == Access::kScript ? CLIENT_MULTI_STATEMENTS : 0);
  return mysql_real_connect(session, address_.socket.empty() ? address_.host.c_str() : "localhost",
                            address_.user.c_str(),
                            address_.password ? address_.password->Reveal().c_str() : "",
                            address_.database.empty() ? nullptr : address_.database.c_str(),
                            address_.port, address_.socket.c_str(), flags) != nullptr;
}

// ProxySQL ties a session that has our settings to one group of servers, and then refuses, with
// 9005 or 9006, each statement that its rules would send to another. A comment overrides the rules.
// Returns whether the refused statement should be sent again.
bool Connection::FollowProxy(unsigned int number, std::string_view message) {
  if ((number != 9005 && number != 9006) || !routing_comment_.empty()) return false;
  for (const std::string_view lead : {"while locked on HG ", "is locked to hostgroup "}) {
    const std::size_t at = message.find(lead);
    if (at == std::string_view::npos) continue;
    message.remove_prefix(at + lead.size());
    const auto group = ParseInteger(message.substr(0, message.find(' ')));
    if (group) routing_comment_ = fmt::format("/* hostgroup={} */ ", *group);
    return group.has_value();
  }
  return false;
}

bool Connection::Send(const std::string& sql) {
  NoteActivity();
  NoteStatement(sql);
  const std::string routed = routing_comment_ + sql;
  if (mysql_real_query(handle(), routed.data(), routed.size()) != 0) {
    return FollowProxy(mysql_errno(handle()), mysql_error(handle())) && Send(sql);
  }
  if (mysql_field_count(handle()) == 0) CheckTransaction();
  return true;
}

ResultHandle Connection::Stream(const std::string& sql) {
  if (!Send(sql)) Fail();
  ResultHandle result(mysql_use_result(handle()), mysql_free_result);
  if (!result) Fail();
  return result;
}

StatementHandle Connection::Prepare(const std::string& sql) {
  StatementHandle statement(mysql_stmt_init(handle()),
                            [](MYSQL_STMT* open) { mysql_stmt_close(open); });
  if (!statement) throw std::bad_alloc();
  NoteActivity();
  NoteStatement(sql);
  const std::string routed = routing_comment_ + sql;
  if (mysql_stmt_prepare(statement.get(), routed.data(), routed.size()) == 0) return statement;
  const unsigned int number = mysql_stmt_errno(statement.get());
  if (FollowProxy(number, mysql_stmt_error(statement.get()))) return Prepare(sql);
  Fail(number, mysql_stmt_error(statement.get()));
}

bool Connection::IsInTransaction() const {
  return (handle()->server_status & SERVER_STATUS_IN_TRANS) != 0;
}

void Connection::CheckTransaction() {
  if (guards_transaction_ && !IsInTransaction()) FailEndedTransaction();
}

void Connection::FailEndedTransaction() {
  ErrorText text{address_.ToString(), "the server ended the transaction unasked",
                 "look at the table's rows before you run the command again"};
  has_transaction_ended_ = guards_transaction_;
  if (guards_transaction_) throw CommitUnknown(std::move(text));
  throw Error({text.place, text.cause, "create the table in the server, and export again"});
}

Connection::Rows Connection::Query(const std::string& sql, std::vector<ResultColumn>* columns) {
  if (!Send(sql)) Fail();
  const ResultHandle result(mysql_store_result(handle()), mysql_free_result);
  if (!result && mysql_field_count(handle()) != 0) Fail();
  for (unsigned int i = 0; columns != nullptr && i < mysql_field_count(handle()); ++i) {
    columns->push_back(MapColumn(*mysql_fetch_field_direct(result.get(), i)));
  }
  Rows rows;
  while (MYSQL_ROW row = result ? mysql_fetch_row(result.get()) : nullptr) {
    const unsigned long* lengths = mysql_fetch_lengths(result.get());
    std::vector<std::string>& values = rows.emplace_back();
    for (unsigned int i = 0; i < mysql_num_fields(result.get()); ++i) {
      values.emplace_back(row[i] == nullptr ? "" : row[i], lengths[i]);
    }
  }
  return rows;
}

const Connection::Rows& Connection::QueryConstant(const std::string& sql) {
  const auto known = constants_.find(sql);
  return known != constants_.end() ? known->second : constants_[sql] = Query(sql);
}

std::int64_t Connection::Execute(const std::string& sql) {
  Query(sql);
  return static_cast<std::int64_t>(mysql_affected_rows(handle()));
}

bool Connection::Try(const std::string& sql) {
  if (Send(sql)) mysql_free_result(mysql_store_result(handle()));
  if (mysql_errno(handle()) == 0) return true;
  FailUnlessRefusal(mysql_errno(handle()), mysql_error(handle()));
  return false;
}

// It gets no routing comment, behind which ProxySQL would not know the statement, and would look
// for the file on its own machine.
bool Connection::TryLoad(const std::string& sql, std::string_view stream) {
  OfferStream(handle(), &stream);
  NoteActivity();
  const bool is_done = mysql_real_query(handle(), sql.data(), sql.size()) == 0;
  OfferStream(handle(), nullptr);
  if (is_done) {
    CheckTransaction();
  } else {
    FailUnlessRefusal(mysql_errno(handle()), mysql_error(handle()));
  }
  return is_done;
}

void Connection::Abort() const {
  is_reusable_ = false;
  shutdown(socket_, SHUT_RDWR);
}

// KILL takes ProxySQL's own numbers, but behind a comment the server would answer with its own.
std::string Connection::SessionId() {
  return routing_comment_.empty() ? Query("SELECT CONNECTION_ID()").at(0).at(0)
                                  : std::to_string(session_id_);
}

void Connection::IgnoreCancel() {
  on_cancel_.reset();
  ignores_cancel_ = true;
}

// A server notices a closed connection only when it next sends, which a long sort puts off.
void Connection::KillQuery() const {
  Handle killer(nullptr, mysql_close);
  if (TryConnect(killer, std::chrono::seconds(1))) {
    mysql_query(killer.get(), fmt::format("KILL QUERY {}", session_id_).c_str());
  }
}

void Connection::FailUnlessRefusal(unsigned int number, std::string_view message) const {
  if (IS_MYSQL_ERROR(number) || IS_MARIADB_ERROR(number) || MayPass(number) ||
      number == ER_QUERY_INTERRUPTED) {
    Fail(number, message);
  }
}

void Connection::Fail() const { Fail(mysql_errno(handle()), mysql_error(handle())); }

void Connection::Fail(unsigned int number, std::string_view message) const {
  is_reusable_ = false;
  const bool is_lost = socket_ >= 0 && IsLostConnection(number);
  if (IsCancelled() && !ignores_cancel_) {
    if (is_lost) KillQuery();
    throw Cancelled();
  }
  if (!is_lost) {
    if (IsCutHandshake(number, message)) number = CR_CONNECTION_ERROR;
    ErrorText text{address_.ServerName(), Printable(message),
                   FixForServerError(number, address_, access_)};
    if (MayPass(number)) throw TransientError(std::move(text));
    throw Error(std::move(text));
  }
  if (std::chrono::steady_clock::now() - last_activity_ >= address_.read_timeout) {
    throw TransientError(
        {address_.ServerName(),
         fmt::format("timed out: the server sent nothing for {} s", address_.read_timeout.count()),
         "if the query needs longer, raise --read-timeout"});
  }
  throw TransientError({address_.ServerName(), "the connection was lost, and nothing was changed",
                        "check the server and the network, then run the command again"});
}

}  // namespace forage::mysql
