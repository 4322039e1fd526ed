#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/name_pattern.h"
#include "base/secret.h"

namespace forage::mysql {

// As in the mysql client.
enum class TlsMode { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };

// Where a table is, and how to sign in.
struct Address {
  std::string host;
  int port = 3306;
  std::string socket;  // Used instead of the host and port when it is set.
  std::string user;
  std::optional<Secret> password;
  // Where this front looks for the password, for the advice when the server refuses it.
  std::string_view password_sources = "the URL, --password-file, MYSQL_PWD or ~/.my.cnf";
  std::string database;
  std::string table;
  // Set where the URL's name has a wildcard. The names above are then only for messages.
  std::optional<NamePattern> database_pattern;
  std::optional<NamePattern> table_pattern;
  TlsMode tls_mode = TlsMode::kPreferred;
  std::string tls_ca_file;
  std::string tls_certificate_file;
  std::string tls_key_file;
  std::chrono::seconds read_timeout = std::chrono::minutes(10);
  std::chrono::seconds connect_timeout = std::chrono::seconds(15);
  // "name = value, ...", for SET SESSION before forage pins its own settings.
  std::string session_variables;
  bool reads_uncommitted = false;  // In place of a snapshot.

  bool HasWildcards() const { return database_pattern || table_pattern; }

  // With no password, for messages.
  std::string ServerName() const;
  std::string ToString() const;
};

// By the mysql client's names: "user", "password", "port", "socket", "ssl-mode", "ssl-ca",
// "ssl-cert" and "ssl-key".
using ClientOptions = std::map<std::string, std::string>;

// Reads mysql://[user[:password]@]host[:port]/database[/table][?option=value&...].
// `flags` override the URL, and `defaults` fill in what neither gives.
Address ParseAddress(std::string_view url, const ClientOptions& flags,
                     const ClientOptions& defaults);

}  // namespace forage::mysql
