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
  group_concat_max_len = 1073741824, net_write_timeout = 604800, wait_timeout = 604800)";

// These say how the user's own SQL reads, so they stay as the server has them. Others, such as
// PAD_CHAR_TO_FULL_LENGTH, would change values.
const std::set<std::string> kSyntaxModes = {
    "ANSI_QUOTES",     "HIGH_NOT_PRECEDENCE",     "IGNORE_SPACE", "NO_BACKSLASH_ESCAPES",
    "PIPES_AS_CONCAT", "NO_UNSIGNED_SUBTRACTION", "REAL_AS_FLOAT"};

// Beside the library, wherever the package was unpacked.
std::string PluginFolder() {
  Dl_info library = {};
  dladdr(dlsym(RTLD_DEFAULT, "mariadb_cancel"), &library);
  return std::filesystem::path(library.dli_fname).parent_path() / "plugin";
}

std::string FixForServerError(unsigned int number) {
  switch (number) {
    case ER_ACCESS_DENIED_ERROR:
      return "check the user, and the password in the URL, --password-file, MYSQL_PWD or ~/.my.cnf";
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
      return "check the name, and grant the user SELECT on it";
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

std::string QuoteName(std::string_view name) { return '`' + ReplaceAll(name, "`", "``") + '`'; }

std::string QuoteText(std::string_view text) {
  return fmt::format("_utf8mb4 X'{:02X}'",
                     fmt::join(std::vector<std::uint8_t>(text.begin(), text.end()), ""));
}

Connection::Connection(Address address)
    : address_(std::move(address)), handle_(nullptr, mysql_close) {
  bool is_connected = TryConnect();
  if (!is_connected && mysql_errno(handle()) == ER_ACCESS_DENIED_ERROR && !address_.password) {
    address_.password = AskPassword(address_);
    is_connected = address_.password && TryConnect();
  }
  if (!is_connected) Fail();
  PinSession();
  socket_ = fcntl(mysql_get_socket(handle()), F_DUPFD_CLOEXEC, 0);
  on_cancel_.emplace([this] { Abort(); });
}

Connection::~Connection() {
  on_cancel_.reset();
  close(socket_);
}

bool Connection::TryConnect() {
  handle_.reset(mysql_init(nullptr));
  if (!handle_) throw std::bad_alloc();
  const auto read_seconds = static_cast<unsigned int>(address_.read_timeout.count());
  const unsigned int connect_seconds = std::min(read_seconds, 15U);
  const unsigned int protocol =
      address_.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned int off = 0;
  const std::size_t packet_max_bytes = 1 << 30;
  mysql_optionsv(handle(), MYSQL_OPT_CONNECT_TIMEOUT, &connect_seconds);
  mysql_optionsv(handle(), MYSQL_OPT_READ_TIMEOUT, &read_seconds);
  mysql_optionsv(handle(), MYSQL_OPT_WRITE_TIMEOUT, &read_seconds);
  mysql_optionsv(handle(), MYSQL_OPT_PROTOCOL, &protocol);
  mysql_optionsv(handle(), MYSQL_OPT_MAX_ALLOWED_PACKET, &packet_max_bytes);
  mysql_optionsv(handle(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle(), MYSQL_PLUGIN_DIR, PluginFolder().c_str());
  mysql_optionsv(handle(), MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "forage");
  // A server gets neither our files nor, by naming another plugin, the password in the clear.
  mysql_optionsv(handle(), MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_optionsv(handle(), MARIADB_OPT_RESTRICTED_AUTH,
                 "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519");
  ConfigureTls(handle(), address_);
  NoteActivity();
  return mysql_real_connect(handle(), address_.socket.empty() ? address_.host.c_str() : "localhost",
                            address_.user.c_str(),
                            address_.password ? address_.password->Reveal().c_str() : "",
                            address_.database.empty() ? nullptr : address_.database.c_str(),
                            address_.port, address_.socket.c_str(), 0) != nullptr;
}

void Connection::PinSession() {
  Query("SET NAMES utf8mb4");  // A server's init_connect may have undone the handshake's choice.
  Query(kPinnedSettings);
  Query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
  std::vector<std::string> modes = Split(Query("SELECT @@SESSION.sql_mode").at(0).at(0), ',');
  std::erase_if(modes, [](const std::string& mode) { return !kSyntaxModes.contains(mode); });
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

void Connection::Abort() const { shutdown(socket_, SHUT_RDWR); }

void Connection::Fail() const { Fail(mysql_errno(handle()), mysql_error(handle())); }

void Connection::Fail(unsigned int number, std::string_view message) const {
  ThrowIfCancelled();
  const bool was_connected = socket_ >= 0;
  const bool is_lost = number == CR_SERVER_LOST || number == CR_SERVER_GONE_ERROR ||
                       number == CR_SSL_CONNECTION_ERROR;
  if (!was_connected || !is_lost) {
    throw Error({address_.ServerName(), Printable(message), FixForServerError(number)});
  }
  if (std::chrono::steady_clock::now() - last_activity_ >= address_.read_timeout) {
    throw Error(
        {address_.ServerName(),
         fmt::format("timed out: the server sent nothing for {} s", address_.read_timeout.count()),
         "if the query needs longer, raise --read-timeout"});
  }
  throw Error({address_.ServerName(), "the connection was lost, and nothing was changed",
               "check the server and the network, then run the command again"});
}

}  // namespace forage::mysql
