// How a Connection takes over an idle session, and leaves its own for the next.

#include <fmt/format.h>
#include <mysql.h>

#include <algorithm>
#include <array>
#include <exception>

#include "base/text.h"
#include "connectors/interface/session_reuse.h"
#include "connectors/mysql/connection.h"

namespace forage::mysql {

struct Connection::IdleSession {
  Handle handle;
  ServerTraits server;
  std::optional<Secret> password;  // It may have been typed.
  std::map<std::string, Rows> constants;
};

// All that went into the session, but for its database.
std::string Connection::ReuseKey(const std::string& setup) const {
  const Address& to = address_;
  return Join(
      {to.host, to.socket, to.user, to.password ? '=' + to.password->Reveal() : "", to.tls_ca_file,
       to.tls_certificate_file, to.tls_key_file, to.session_variables, setup,
       fmt::format("{} {} {} {}", to.port, static_cast<int>(to.tls_mode), to.read_timeout.count(),
                   to.reads_uncommitted)},
      std::string_view("\0", 1));
}

// A reset of the session would undo the server's init_connect, so one that was changed is closed.
void Connection::NoteStatement(std::string_view sql) {
  constexpr auto kHarmless = std::to_array<std::string_view>(
      {"SELECT ", "SHOW ", "EXPLAIN ", "USE ", "START TRANSACTION", "COMMIT", "ROLLBACK"});
  if (std::ranges::none_of(kHarmless, [&](auto start) { return sql.starts_with(start); }))
    is_reusable_ = false;
}

bool Connection::TryToResume() {
  const auto idle = std::static_pointer_cast<IdleSession>(SessionReuse::Take(reuse_key_));
  if (!idle) return false;
  handle_ = std::move(idle->handle);
  WatchSocket();
  // Either call also shows that the server has not closed the session.
  if ((address_.database.empty() ? mysql_ping(handle())
                                 : mysql_select_db(handle(), address_.database.c_str())) != 0) {
    ForgetSocket();
    return false;
  }
  server_ = idle->server;
  address_.password = idle->password;
  constants_ = std::move(idle->constants);
  return true;
}

void Connection::OfferForReuse() {
  if (!is_reusable_ || std::uncaught_exceptions() > 0 || !routing_comment_.empty() ||
      mysql_errno(handle()) != 0 || handle()->status != MYSQL_STATUS_READY) {
    return;
  }
  if (IsInTransaction() && (mysql_query(handle(), "ROLLBACK") != 0 || IsInTransaction())) return;
  ForgetSocket();
  if (!is_reusable_) return;  // It was cancelled meanwhile.
  SessionReuse::Keep(reuse_key_,
                     std::make_shared<IdleSession>(IdleSession{
                         std::move(handle_), server_, address_.password, std::move(constants_)}));
}

}  // namespace forage::mysql
