#include "connectors/mysql/address.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/url.h"

namespace forage::mysql {
namespace {

const std::vector<std::string> kUrlOptions = {"user",   "password", "socket", "ssl-mode",
                                              "ssl-ca", "ssl-cert", "ssl-key"};
const std::vector<std::string> kTlsModeNames = {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA",
                                                "VERIFY_IDENTITY"};

// No part of the URL is repeated: in a mistyped one, any part may be the password.
UsageError BadUrl(std::string cause) {
  return UsageError({.place = "the MySQL URL",
                     .cause = std::move(cause),
                     .fix = "write mysql://USER@HOST:PORT/DATABASE/TABLE"});
}

// The account, the port and the options of the URL.
ClientOptions OptionsOfUrl(const Url& url) {
  ClientOptions options;
  if (url.user && !url.user->empty()) options["user"] = *url.user;
  if (url.password) options["password"] = *url.password;
  for (const auto& [key, value] : url.options) {
    const std::string name = ReplaceAll(ToLower(key), "_", "-");
    if (std::ranges::find(kUrlOptions, name) == kUrlOptions.end()) {
      throw UsageError({.place = "the MySQL URL",
                        .cause = options.contains("password")
                                     ? "an option is not supported (write %26 for & in a password)"
                                     : "the option " + Quoted(key) + " is not supported",
                        .fix = NearNameHint(name, kUrlOptions, "use " + Join(kUrlOptions, ", "))});
    }
    options[name] = value;
  }
  if (!url.hosts[0].port.empty()) options["port"] = url.hosts[0].port;
  return options;
}

TlsMode ParseTlsMode(const std::string& text) {
  const auto name = std::ranges::find(kTlsModeNames, ReplaceAll(ToUpper(text), "-", "_"));
  if (name == kTlsModeNames.end()) {
    throw UsageError({.cause = "there is no ssl-mode " + Quoted(text),
                      .fix = "use one of " + Join(kTlsModeNames, ", ")});
  }
  return static_cast<TlsMode>(name - kTlsModeNames.begin());
}

void ApplyTls(ClientOptions& options, Address& address) {
  address.tls_ca_file = options["ssl-ca"];
  address.tls_certificate_file = options["ssl-cert"];
  address.tls_key_file = options["ssl-key"];
  if (!options["ssl-mode"].empty()) {
    address.tls_mode = ParseTlsMode(options["ssl-mode"]);
  } else if (!address.tls_ca_file.empty()) {
    address.tls_mode = TlsMode::kVerifyCa;
  }
  if (address.tls_mode >= TlsMode::kVerifyCa && address.tls_ca_file.empty()) {
    throw UsageError({.cause = "this ssl-mode needs the certificate of the server's authority",
                      .fix = "name its file with --ssl-ca"});
  }
}

// The mysql client reaches "localhost" through a socket, on which accounts may depend.
std::string UsualSocket() {
  for (const char* path :
       {"/var/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock"}) {
    std::error_code unreadable;
    if (std::filesystem::is_socket(path, unreadable)) return path;
  }
  return "";
}

}  // namespace

std::string Address::ServerName() const {
  if (!socket.empty()) return "MySQL at " + Printable(socket);
  return fmt::format("MySQL at {}:{}", Printable(host), port);
}

std::string Address::ToString() const {
  return Printable(fmt::format("mysql://{}{}{}{}/{}{}{}", user, user.empty() ? "" : "@", host,
                               socket.empty() ? fmt::format(":{}", port) : "", database,
                               table.empty() ? "" : "/", table));
}

Address ParseAddress(std::string_view url, const ClientOptions& flags,
                     const ClientOptions& defaults) {
  const Url parts = Url::Split(url);
  if (parts.scheme != "mysql" && parts.scheme != "mariadb")
    throw BadUrl("it does not start with mysql://");
  if (parts.hosts.size() > 1) throw BadUrl("it names several servers");
  ClientOptions options = OptionsOfUrl(parts);
  std::vector<std::string> names = Split(parts.path, '/');
  names.resize(std::max<std::size_t>(names.size(), 2));
  if (names.size() > 3 || (names.size() == 3 && !names[2].empty()))
    throw BadUrl("its path has more than a database and a table");
  const std::string& path = names[0];
  const std::string& table = names[1];

  Address address;
  address.host = parts.hosts[0].name.empty() ? "localhost" : parts.hosts[0].name;
  address.database = PercentDecode(path);
  address.table = PercentDecode(table);
  address.database_pattern = NamePattern::IfWild(path);
  address.table_pattern = NamePattern::IfWild(table);

  for (const auto& [name, value] : flags) options[name] = value;
  const bool prefers_socket = address.host == "localhost" && !options.contains("port");
  address.socket = options["socket"];
  options.insert(defaults.begin(), defaults.end());
  if (address.socket.empty() && prefers_socket) {
    address.socket = defaults.contains("socket") ? defaults.at("socket")
                     : defaults.contains("port") ? ""
                                                 : UsualSocket();
  }
  if (options.contains("port")) {
    const auto port = ParsePort(options["port"]);
    if (!port) throw BadUrl("its port is not a number up to 65535");
    address.port = *port;
  }
  address.user = options["user"];
  if (options.contains("password")) address.password = Secret(options["password"]);
  ApplyTls(options, address);
  return address;
}

}  // namespace forage::mysql
