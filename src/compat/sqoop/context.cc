#include "compat/sqoop/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "base/hadoop_properties.h"
#include "base/text.h"
#include "base/text_file.h"
#include "compat/sqoop/folder/folder_files.h"
#include "compat/sqoop/text_flags.h"
#include "connectors/mysql/credentials.h"

namespace forage::sqoop {
namespace {

mysql::JdbcParameters ReadJavaProperties(const std::string& file) {
  mysql::JdbcParameters parameters;
  for (const std::string& line : ReadSettingLines(file)) {
    if (line.starts_with('!')) continue;
    const std::size_t end = std::min(line.find_first_of("=: \t"), line.size());
    std::string_view value = Trim(std::string_view(line).substr(end));
    if (value.starts_with('=') || value.starts_with(':')) value = Trim(value.substr(1));
    parameters[line.substr(0, end)] =
        FromJavaLiteral(ReplaceAll(ReplaceAll(value, "\\=", "="), "\\:", ":"));
  }
  return parameters;
}

Secret AskForPassword(const mysql::Address& address, bool may_read_input) {
  if (auto typed = mysql::AskPassword(address, "Enter password: ")) return *typed;
  if (std::string line; may_read_input && std::getline(std::cin, line))
    return Secret(line.substr(0, line.find('\r')));
  const mysql::ClientOptions defaults = mysql::UserDefaults();
  if (defaults.contains("password")) return Secret(defaults.at("password"));
  throw Error({.cause = "there is no terminal to ask for the password on",
               .fix = "use --password-file or MYSQL_PWD, or create a job with "
                      "-Dsqoop.metastore.client.record.password=true"});
}

std::string ReadPassword(Context& context, const Path& file) {
  if (file.on_machine()) return ReadPasswordFile(file.absolute());
  CheckPathExists(context.warehouse().files(), file);
  std::string text = context.warehouse().files().ReadAll(file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.ends_with('\n')) text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));
  return text;
}

}  // namespace

Warehouse& Context::warehouse() {
  if (!warehouse_) warehouse_.emplace(LoadSettings());
  return *warehouse_;
}

std::optional<std::string> SiteProperty(Arguments arguments, const std::string& name) {
  for (const auto& [variable, below] :
       {std::pair{"SQOOP_CONF_DIR", ""}, std::pair{"SQOOP_HOME", "/conf"}}) {
    if (const char* folder = std::getenv(variable))
      arguments.properties.merge(
          ReadHadoopProperties(fmt::format("{}{}/sqoop-site.xml", folder, below)));
  }
  return arguments.Property({name});
}

Path HadoopPath(const Arguments& arguments, const std::string& text) {
  const std::string system = arguments.Property({"fs.defaultFS", "fs.default.name"}).value_or("");
  const bool is_local = system == "local" || system.starts_with("file:");
  if (text.find(":/") != std::string::npos) return Path::Parse(text);
  if (is_local) return Path::OnMachine(text);
  Path::Parse(system + '/');  // Refuses a file system that is not forage's.
  return Path::Parse(text);
}

mysql::JdbcUrl ServerOf(const Arguments& arguments) {
  arguments.RefuseWith("password-file", {"password", "P"});
  mysql::JdbcParameters defaults;
  if (arguments.Has("connection-param-file"))
    defaults = ReadJavaProperties(arguments.Get("connection-param-file"));
  mysql::JdbcUrl url = mysql::ParseJdbcUrl(arguments.Required("connect"), std::move(defaults));
  mysql::Address& address = url.address;
  address.user = arguments.Get("username", address.user);
  address.table = arguments.Get("table");
  address.reads_uncommitted = arguments.Has("relaxed-isolation");
  const bool needs_database = arguments.Has("table") || arguments.tool == "list-tables" ||
                              arguments.tool == "import-all-tables";
  if (needs_database && address.database.empty()) {
    throw UsageError({"--connect", "it names no database", "end it with /DATABASE"});
  }
  return url;
}

mysql::JdbcUrl SignIn(Context& context, const Arguments& arguments) {
  mysql::JdbcUrl url = ServerOf(arguments);
  std::optional<Secret>& password = url.address.password;
  if (arguments.Has("password-file")) {
    password.emplace(ReadPassword(context, HadoopPath(arguments, arguments.Get("password-file"))));
  } else if (arguments.Has("P") || context.lacks_password) {
    password = AskForPassword(url.address, arguments.Has("P"));
    url.address.password_sources = "what you typed, MYSQL_PWD or ~/.my.cnf";
  } else if (arguments.Has("password") || !password) {
    password.emplace(arguments.Get("password"));
  }
  return url;
}

void CheckTransferFlags(const Arguments& arguments) {
  static const std::vector<std::string> harmless = {"--default-character-set",
                                                    "--lock-tables",
                                                    "--skip-lock-tables",
                                                    "--single-transaction",
                                                    "--quick",
                                                    "--compress",
                                                    "--max_allowed_packet",
                                                    "--column-statistics",
                                                    "--set-gtid-purged"};
  for (std::size_t i = 0; i < arguments.extra.size(); ++i) {
    const std::string name = arguments.extra[i].substr(0, arguments.extra[i].find('='));
    if (arguments.extra[i] == harmless[0]) ++i;
    if (std::ranges::count(harmless, name) > 0) continue;
    throw UsageError({.cause = fmt::format("{} after '--' is not supported",
                                           name.starts_with("--") ? Printable(name) : "a word"),
                      .fix = "leave it out, or put it before the '--' if it is Sqoop's own"});
  }
  for (const auto& [flag, own] :
       std::map<std::string, std::string>{{"validator", "RowCountValidator"},
                                          {"validation-threshold", "AbsoluteValidationThreshold"},
                                          {"validation-failurehandler", "AbortOnFailureHandler"}}) {
    if (arguments.Get(flag, own).ends_with(own)) continue;
    throw UsageError(
        {.cause = fmt::format("--{} is supported only with {}", flag, own), .fix = "leave it out"});
  }
}

}  // namespace forage::sqoop
