#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "base/error.h"
#include "connectors/mysql/address.h"
#include "connectors/mysql/type_mapping.h"

struct st_mysql;

namespace forage::mysql {

// `name` in backticks.
std::string QuoteName(std::string_view name);
// A UTF-8 literal that means the same under any sql_mode.
std::string QuoteText(std::string_view text);

// One session, with every setting pinned that could cut or change a result.
// A request to cancel ends whatever it is waiting for.
class Connection {
 public:
  // With no password, and a server that wants one, it asks on the terminal.
  explicit Connection(Address address);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  const Address& address() const { return address_; }
  st_mysql* handle() const { return handle_.get(); }

  // For small results. NULL comes as an empty string.
  using Rows = std::vector<std::vector<std::string>>;
  Rows Query(const std::string& sql, std::vector<ResultColumn>* columns = nullptr);

  // The zone in which TIMESTAMP values are shown: a name, or an offset such as +08:00.
  void SetTimeZone(const std::string& zone);

  // Makes closing immediate, where the library would first read the rest of a result.
  void Abort() const;

  // Call it before a wait, so that a failure can tell a time-out from a broken connection.
  void NoteActivity() { last_activity_ = std::chrono::steady_clock::now(); }
  // Throws the error for a failed call, given the library's number and text.
  [[noreturn]] void Fail(unsigned int number, std::string_view message) const;
  [[noreturn]] void Fail() const;

 private:
  bool TryConnect();
  void PinSession();

  Address address_;
  std::unique_ptr<st_mysql, void (*)(st_mysql*)> handle_;
  int socket_ = -1;  // Our own duplicate: the library closes its one at any failure.
  std::optional<OnCancel> on_cancel_;
  std::chrono::steady_clock::time_point last_activity_;
};

}  // namespace forage::mysql
