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
#include <set>

#include "base/text.h"
#include "connectors/mysql/credentials.h"
#include "connectors/mysql/tls.h"

namespace forage::mysql {
namespace {

// Each server runs only the comments that are meant for it. SELECT privilege is enough.
constexpr const char* kPinnedSettings = R"(SET SESSION
  /*!50708 max_execution_time = 0, */
  /*M!100101 max_statement_time = 0, */
  /*!80003 information_schema_stats_expiry = 0, */
  sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_auto_is_null = 0,
  sql_safe_updates = 0, sql_buffer_result = 0, sql_notes = 1, autocommit = 1,
  group_concat_max_len = 1073741824, wait_timeout = 604800)";

// These say how the user's own SQL reads, so they stay as the server has them. Others, such as
// PAD_CHAR_TO_FULL_LENGTH, would change values.
const std::set<std::string> kSyntaxModes = {
    "ANSI_QUOTES",     "HIGH_NOT_PRECEDENCE",     "IGNORE_SPACE", "NO_BACKSLASH_ESCAPES",
    "PIPES_AS_CONCAT", "NO_UNSIGNED_SUBTRACTION", "REAL_AS_FLOAT"};

constexpr const char* kWriteModes =
    "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION";
constexpr const char* kWriteSettings =
    "unique_checks = 1, completion_type = 0, net_read_timeout = 3600";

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

Connection::Connection(Address address, Access access, bool ignores_cancel)
    : address_(std::move(address)),
      access_(access),
      ignores_cancel_(ignores_cancel),
      handle_(nullptr, mysql_close) {
  bool is_connected = TryConnect(handle_, address_.read_timeout);
  if (!is_connected && mysql_errno(handle()) == ER_ACCESS_DENIED_ERROR && !address_.password) {
    address_.password = AskPassword(address_);
    is_connected = address_.password && TryConnect(handle_, address_.read_timeout);
  }
  if (!is_connected) Fail();
  session_id_ = mysql_thread_id(handle());
  PinSession();
  socket_ = fcntl(mysql_get_socket(handle()), F_DUPFD_CLOEXEC, 0);
  if (!ignores_cancel_) on_cancel_.emplace([this] { Abort(); });
}

Connection::~Connection() {
  on_cancel_.reset();
  close(socket_);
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

void Connection::PinSession() {
  Query("SET NAMES utf8mb4");  // A server's init_connect may have undone the handshake's choice.
  Query("SET SESSION net_write_timeout = 604800");  // The user's variables may shorten it.
  if (!address_.session_variables.empty()) Query("SET SESSION " + address_.session_variables);
  if (access_ == Access::kStatement || access_ == Access::kScript) {
    Query(
        "SET SESSION autocommit = 1, sql_select_limit = 18446744073709551615, "
        "sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_TRANS_TABLES')");
    return;
  }
  Query(kPinnedSettings);
  std::vector<std::string> modes = Split(Query("SELECT @@SESSION.sql_mode").at(0).at(0), ',');
  std::erase_if(modes, [](const std::string& mode) { return !kSyntaxModes.contains(mode); });
  if (access_ == Access::kWrite) {
    Query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ WRITE");
    modes.emplace_back(kWriteModes);
    Query(fmt::format("SET SESSION sql_mode = '{}', {}", Join(modes, ","), kWriteSettings));
    return;
  }
  Query(fmt::format("SET SESSION TRANSACTION ISOLATION LEVEL {}, READ ONLY",
                    address_.reads_uncommitted ? "READ UNCOMMITTED" : "REPEATABLE READ"));
  // Values then come as they are stored, which spares the server a conversion that can lose text.
  Query(fmt::format("SET SESSION sql_mode = '{}', character_set_results = NULL", Join(modes, ",")));
}

void Connection::SetTimeZone(const std::string& zone) {
  // A server with no time zone tables knows offsets only.
  Query("SET SESSION time_zone = " + QuoteText(EqualsIgnoreCase(zone, "UTC") ? "+00:00" : zone));
}

Connection::Rows Connection::Query(const std::string& sql, std::vector<ResultColumn>* columns) {
  NoteActivity();
  if (mysql_real_query(handle(), sql.data(), sql.size()) != 0) Fail();
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(
      mysql_store_result(handle()), mysql_free_result);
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

std::int64_t Connection::Execute(const std::string& sql) {
  Query(sql);
  return static_cast<std::int64_t>(mysql_affected_rows(handle()));
}

bool Connection::Try(const std::string& sql) {
  NoteActivity();
  if (mysql_real_query(handle(), sql.data(), sql.size()) == 0) {
    mysql_free_result(mysql_store_result(handle()));
  }
  if (mysql_errno(handle()) == 0) return true;
  FailUnlessRefusal(mysql_errno(handle()), mysql_error(handle()));
  return false;
}

bool Connection::TryLoad(const std::string& sql, std::string_view stream) {
  OfferStream(handle(), &stream);
  NoteActivity();
  const bool is_done = mysql_real_query(handle(), sql.data(), sql.size()) == 0;
  OfferStream(handle(), nullptr);
  if (!is_done) FailUnlessRefusal(mysql_errno(handle()), mysql_error(handle()));
  return is_done;
}

void Connection::Abort() const { shutdown(socket_, SHUT_RDWR); }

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
  const bool is_lost = socket_ >= 0 && IsLostConnection(number);
  if (IsCancelled() && !ignores_cancel_) {
    if (is_lost) KillQuery();
    throw Cancelled();
  }
  if (!is_lost) {
    ErrorText text{address_.ServerName(), Printable(message),
                   FixForServerError(number, address_, access_)};
    if (MayPass(number)) throw PassingError(std::move(text));
    throw Error(std::move(text));
  }
  if (std::chrono::steady_clock::now() - last_activity_ >= address_.read_timeout) {
    throw PassingError(
        {address_.ServerName(),
         fmt::format("timed out: the server sent nothing for {} s", address_.read_timeout.count()),
         "if the query needs longer, raise --read-timeout"});
  }
  throw PassingError({address_.ServerName(), "the connection was lost, and nothing was changed",
                      "check the server and the network, then run the command again"});
}

}  // namespace forage::mysql
