#include "compat/sqoop/jdbc/jdbc_url.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "connectors/mysql/credentials.h"

namespace forage::mysql {
namespace {

// The driver waits for ever unless it is told otherwise.
constexpr std::chrono::seconds kNoTimeout = std::chrono::days(7);

struct UnsupportedParameter {
  std::string name;
  std::string_view harmless_value;
  std::string_view fix = "leave it out";
};

const auto kUnsupportedParameters = std::to_array<UnsupportedParameter>({
    {"blobsAreStrings", "false", "use --map-column-java COLUMN=String"},
    {"useBlobToStoreUTF8OutsideBMP", "false", "use --map-column-java COLUMN=String"},
    {"functionsNeverReturnBlobs", "false", "use --map-column-java COLUMN=String"},
    {"padCharsWithSpace", "false", "use RPAD() in --query"},
    {"maxRows", "-1", "use LIMIT in --query"},
    {"createDatabaseIfNotExist", "false", "create the database first"},
    {"socketFactory", "com.mysql.jdbc.StandardSocketFactory"},
    {"socksProxyHost", ""},
    {"clientCertificateKeyStoreUrl", "", "set ssl-cert and ssl-key in ~/.my.cnf to PEM files"},
    {"trustCertificateKeyStoreUrl", "", "set serverSslCert to the authority's PEM file"},
});

// No part of the URL is repeated: in a mistyped one, any part may be the password.
UsageError BadJdbcUrl(std::string cause, std::string fix) {
  return UsageError({"--connect", std::move(cause), std::move(fix)});
}

std::optional<std::string> Parameter(const JdbcParameters& parameters, const std::string& name) {
  const auto found = parameters.find(name);
  return found == parameters.end() ? std::nullopt : std::optional(found->second);
}

std::optional<bool> Switch(const JdbcParameters& parameters, const std::string& name) {
  const auto given = Parameter(parameters, name);
  if (!given) return std::nullopt;
  const std::string value = ToLower(*given);
  if (value == "true" || value == "yes") return true;
  if (value == "false" || value == "no") return false;
  throw BadJdbcUrl(name + " is neither true nor false", "join parameters with &, inside quotes");
}

std::optional<std::int64_t> Amount(const JdbcParameters& parameters, const std::string& name) {
  const auto given = Parameter(parameters, name);
  if (!given) return std::nullopt;
  const auto number = ParseInteger(*given);
  if (!number || *number < 0) throw BadJdbcUrl(name + " is not a number", "give 0 or more");
  return number;
}

std::chrono::seconds Timeout(std::int64_t millis) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(std::chrono::milliseconds(millis));
  return millis == 0 ? kNoTimeout : std::min(seconds, kNoTimeout);
}

std::string JdbcTlsMode(const JdbcParameters& parameters) {
  std::string mode = "PREFERRED";
  if (Switch(parameters, "requireSSL").value_or(false)) mode = "REQUIRED";
  if (Switch(parameters, "verifyServerCertificate").value_or(false)) mode = "VERIFY_CA";
  if (!Switch(parameters, "useSSL").value_or(true)) mode = "DISABLED";
  mode = ToUpper(Parameter(parameters, "sslMode").value_or(mode));
  if (Switch(parameters, "allowPublicKeyRetrieval").value_or(true)) return mode;
  // Only inside TLS does the connector never ask for the server's key.
  if (mode == "DISABLED") {
    throw BadJdbcUrl("allowPublicKeyRetrieval=false is not supported without TLS",
                     "leave it out, or turn TLS on");
  }
  return mode == "PREFERRED" ? "REQUIRED" : mode;
}

ClientOptions JdbcClientOptions(const JdbcParameters& parameters) {
  ClientOptions options = {{"ssl-mode", JdbcTlsMode(parameters)}};
  for (const auto& [name, value] : UserDefaults()) {
    if (name == "ssl-ca" || name == "ssl-cert" || name == "ssl-key") options[name] = value;
  }
  if (const auto file = Parameter(parameters, "serverSslCert")) options["ssl-ca"] = *file;
  if (options["ssl-mode"].starts_with("VERIFY") && !options.contains("ssl-ca")) {
    throw BadJdbcUrl("verifying the server needs its authority, and Java's key stores are not read",
                     "add serverSslCert=FILE.pem to the URL, or ssl-ca to ~/.my.cnf");
  }
  for (const char* name : {"user", "password"}) {
    if (const auto value = Parameter(parameters, name)) options[name] = *value;
  }
  return options;
}

ZeroDatePolicy JdbcZeroDates(const JdbcParameters& parameters) {
  const auto given = Parameter(parameters, "zeroDateTimeBehavior");
  const std::string name = ReplaceAll(ToLower(given.value_or("converttonull")), "_", "");
  if (name == "converttonull") return ZeroDatePolicy::kNull;
  if (name == "round") return ZeroDatePolicy::kRound;
  if (name == "exception") return ZeroDatePolicy::kRefuse;
  throw BadJdbcUrl("zeroDateTimeBehavior has an unknown value",
                   "use convertToNull, round or exception");
}

void ApplySession(const JdbcParameters& parameters, Address& address) {
  if (const auto millis = Amount(parameters, "connectTimeout"))
    address.connect_timeout = Timeout(*millis);
  address.read_timeout = Timeout(Amount(parameters, "socketTimeout").value_or(0));
  std::vector<std::string> variables = {Parameter(parameters, "sessionVariables").value_or("")};
  if (const auto seconds = Amount(parameters, "netTimeoutForStreamingResults").value_or(0))
    variables.push_back(fmt::format("net_write_timeout = {}", seconds));
  std::erase(variables, "");
  address.session_variables = Join(variables, ", ");
}

// What follows "jdbc:mysql://".
std::string_view AfterScheme(std::string_view url) {
  constexpr std::string_view kFix = "write jdbc:mysql://HOST:PORT/DATABASE";
  const std::vector<std::string> parts = Split(ToLower(url), ':');
  if (parts.size() < 3 || parts[0] != "jdbc") {
    throw BadJdbcUrl("this is not a JDBC URL", std::string(kFix));
  }
  if (parts[1] != "mysql" && parts[1] != "mariadb") {
    throw BadJdbcUrl(fmt::format("jdbc:{} is not supported", Printable(parts[1])),
                     "forage reads and writes MySQL and MariaDB only");
  }
  url.remove_prefix(parts[0].size() + parts[1].size() + 2);
  if (!url.starts_with("//") ||
      url.substr(0, url.find_first_of("/?", 2)).find_first_of(",(") != std::string_view::npos) {
    throw BadJdbcUrl("only a URL of one host is supported, with no failover or load balancing",
                     std::string(kFix));
  }
  return url.substr(2);
}

}  // namespace

JdbcUrl ParseJdbcUrl(std::string_view url, JdbcParameters defaults) {
  const std::string_view rest = AfterScheme(Trim(url));
  const std::size_t question = std::min(rest.find('?'), rest.size());
  JdbcParameters& parameters = defaults;
  for (const std::string& pair : Split(rest.substr(std::min(question + 1, rest.size())), '&')) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) continue;
    parameters[std::string(Trim(pair.substr(0, equals)))] =
        PercentDecode(Trim(pair.substr(equals + 1)));
  }
  for (const auto& [name, harmless_value, fix] : kUnsupportedParameters) {
    const auto value = Parameter(parameters, name);
    if (value && !EqualsIgnoreCase(*value, harmless_value))
      throw BadJdbcUrl(fmt::format("the parameter {} is not supported", name), std::string(fix));
  }
  // With a port, even "localhost" is reached over TCP, as by the driver.
  JdbcUrl parsed{
      .address = ParseAddress(fmt::format("mysql://{}", rest.substr(0, question)),
                              JdbcClientOptions(parameters), {{"port", "3306"}}),
      .zero_dates = JdbcZeroDates(parameters),
      .tiny_int_is_bit = Switch(parameters, "tinyInt1isBit").value_or(true),
      .allows_several_statements = Switch(parameters, "allowMultiQueries").value_or(false)};
  if (!parsed.address.table.empty()) {
    throw BadJdbcUrl("its path has more than a database", "name the table with --table");
  }
  parsed.address.password_sources = "--password, --password-file or the JDBC URL";
  parsed.address.database_pattern.reset();
  ApplySession(parameters, parsed.address);
  return parsed;
}

std::string WithoutJdbcSecrets(std::string_view url) {
  const std::size_t question = std::min(url.find('?'), url.size());
  std::string shown(url.substr(0, question));
  const std::size_t at = shown.rfind('@');
  const std::size_t colon = shown.find(':', shown.find("//"));
  if (at != std::string::npos && colon < at) shown.erase(colon, at - colon);
  std::vector<std::string> pairs = Split(url.substr(std::min(question + 1, url.size())), '&');
  std::erase_if(pairs, [](const std::string& pair) {
    return pair.find('=') == std::string::npos ||
           ToLower(pair).find("password") != std::string::npos;
  });
  return pairs.empty() ? shown : shown + '?' + Join(pairs, "&");
}

}  // namespace forage::mysql
