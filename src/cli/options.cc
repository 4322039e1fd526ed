#include "cli/options.h"

#include <fmt/format.h>

#include "base/console.h"
#include "base/error.h"
#include "base/text.h"
#include "connectors/mysql/credentials.h"

namespace forage {

CLI::Option* AddText(CLI::App& command, const std::string& flag, std::string& value,
                     const std::string& kind, const std::string& help) {
  const auto refuse_empty = [](const std::string& text) -> std::string {
    return Trim(text).empty() ? "the value is empty, perhaps from an unset variable" : "";
  };
  return command.add_option(flag, value, help)->type_name(kind)->check(refuse_empty);
}

std::vector<std::string> ColumnList(const std::string& text) {
  if (text.empty()) return {};
  std::vector<std::string> names = Split(text, ',');
  for (std::string& name : names) name = WithoutBackticks(Trim(name));
  return names;
}

TableName TableArgument(const std::string& text) {
  try {
    return TableName::Parse(text);
  } catch (const Error& error) {
    throw UsageError(error.text());
  }
}

std::string SchemeOf(const std::string& url) {
  const std::size_t end = url.find("://");
  const std::string first_name = url.substr(0, url.find('/'));
  if (end == std::string::npos && first_name.find(':') < first_name.rfind('@') &&
      first_name.find('@') != std::string::npos) {
    throw UsageError({.cause = "an address with a password has no scheme",
                      .fix = "start it with mysql:// or https://, or a file's name with ./"});
  }
  return end == std::string::npos ? "" : ToLower(url.substr(0, end));
}

void RefuseGroup(const CLI::App& command, const std::string& group, const std::string& what) {
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group() != group || option->count() == 0) continue;
    throw UsageError({.cause = fmt::format("{} does not apply to {}", option->get_name(), what),
                      .fix = "leave it out"});
  }
}

void AddConnectionOptions(CLI::App& command, ConnectionArguments& arguments) {
  AddText(command, "--password-file", arguments.password_file, "FILE",
          "Read the password from a file")
      ->group(kConnectionGroup);
  for (const auto& [name, kind, help] : std::initializer_list<std::array<std::string, 3>>{
           {"socket", "FILE", "Connect through a Unix socket"},
           {"ssl-mode", "MODE",
            "DISABLED, PREFERRED (the default), REQUIRED, VERIFY_CA or VERIFY_IDENTITY"},
           {"ssl-ca", "FILE", "The certificate of the server's authority"},
           {"ssl-cert", "FILE", "The client's certificate"},
           {"ssl-key", "FILE", "The client's key"}}) {
    command
        .add_option_function<std::string>(
            "--" + name,
            [&arguments, name](const std::string& value) {
              arguments.client_options[name] = value;
            },
            help)
        ->type_name(kind)
        ->group(kConnectionGroup);
  }
  command
      .add_option("--read-timeout", arguments.read_timeout_seconds,
                  "Give up on a server this long silent (600)")
      ->check(CLI::Range(1, 604800).description(""))
      ->type_name("SECONDS")
      ->group(kConnectionGroup);
  AddText(command, "--time-zone", arguments.time_zone, "ZONE",
          "TIMESTAMP values are in this zone, not the server's")
      ->group(kConnectionGroup);
}

mysql::Address MysqlAddress(const std::string& url, const ConnectionArguments& arguments) {
  mysql::ClientOptions flags = arguments.client_options;
  if (!arguments.password_file.empty())
    flags["password"] = mysql::ReadPasswordFile(arguments.password_file);
  mysql::Address address = mysql::ParseAddress(url, flags, mysql::UserDefaults());
  address.read_timeout = std::chrono::seconds(arguments.read_timeout_seconds);
  return address;
}

void AddOnceOption(CLI::App& command, std::string& key) {
  AddText(command, "--once", key, "KEY",
          "Do nothing if a run with this key has committed to this target");
}

void ReportAlreadyCommitted(bool as_json) {
  PrintMessage("Skipped: an earlier run has committed this.");
  if (as_json) PrintCommitted(R"({"rows":0,"skipped":true})");
}

void PrintCommitted(const std::string& line) { std::puts(line.c_str()); }

}  // namespace forage
