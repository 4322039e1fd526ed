#include "cli/sql/sql_command.h"

#include <poll.h>
#include <unistd.h>
#include <CLI/CLI.hpp>

#include <array>
#include <cerrno>
#include <cstdio>
#include <map>
#include <optional>

#include "base/cancellation.h"
#include "base/environment.h"
#include "base/old_cluster.h"
#include "base/pipe_log.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/sql/sql_output.h"
#include "cli/sql/sql_shell.h"
#include "session/session.h"

namespace forage {
namespace {

const std::map<std::string, OutputStyle> kOutputStyles = {{"hive", OutputStyle::kHive},
                                                          {"table", OutputStyle::kTable},
                                                          {"csv", OutputStyle::kCsv},
                                                          {"json", OutputStyle::kJson}};

void DefineAll(Session& session, const std::string& prefix, const std::vector<std::string>& pairs) {
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError({.cause = Quoted(pair) + " is not name=value"});
    }
    session.Define(prefix + pair.substr(0, equals), pair.substr(equals + 1));
  }
}

// Those that exist of the files that Hive reads at its start.
std::vector<std::string> HivercFiles() {
  std::vector<std::string> files;
  const char* configuration =
      VariableOrEmpty(kHivercFolderVariable).empty() ? "HIVE_CONF_DIR" : kHivercFolderVariable;
  for (const auto& [variable, name] :
       {std::pair("HIVE_HOME", "/bin/.hiverc"), std::pair(configuration, "/.hiverc"),
        std::pair("HOME", "/.hiverc")}) {
    const std::string folder = VariableOrEmpty(variable);
    if (folder.empty()) continue;
    const std::string file = folder + name;
    if (access(file.c_str(), F_OK) == 0) files.push_back(file);
  }
  return files;
}

std::string ReadScript(int descriptor, const std::string& name) {
  constexpr int kCancelCheckMilliseconds = 100;
  std::string text;
  std::array<char, 65536> buffer;
  for (pollfd request = {.fd = descriptor, .events = POLLIN};;) {
    ThrowIfCancelled();
    if (poll(&request, 1, kCancelCheckMilliseconds) <= 0) continue;
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count < 0) throw SystemError(name, "cannot read the script", errno);
    if (count == 0) break;
    text.append(buffer.data(), count);
  }
  CheckPipeWriters(descriptor, name);
  return text;
}

}  // namespace

std::string ReadScriptFromInput() { return ReadScript(STDIN_FILENO, "standard input"); }

std::string ReadScriptFile(const std::filesystem::path& file) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(std::fopen(file.c_str(), "rbe"),
                                                               std::fclose);
  if (!opened) throw SystemError(file.string(), "cannot read the script", errno);
  return ReadScript(fileno(opened.get()), file.string());
}

std::filesystem::path FindScript(const Warehouse& warehouse, const std::string& name) {
  const bool is_url = name.starts_with("file:/") || name.starts_with("hdfs:/");
  if (is_url && !warehouse.files().IsOnMachine(Path::Parse(name))) {
    throw Error({name, "a script on HDFS is not supported",
                 "copy it here with 'forage fs -get', or pipe 'forage fs -cat' in"});
  }
  std::filesystem::path file = is_url ? warehouse.files().MachinePath(Path::Parse(name)) : name;
  std::error_code unknown;
  if (std::filesystem::exists(file, unknown) || unknown) return file;
  std::vector<std::string> neighbours;
  for (const auto& entry : std::filesystem::directory_iterator(
           file.has_parent_path() ? file.parent_path() : ".", unknown)) {
    neighbours.push_back(entry.path().filename());
  }
  ErrorText text = SystemError(name, "cannot read the script", ENOENT).text();
  text.fix = NearNameHint(file.filename().string(), neighbours, "check the path");
  throw Error(text);
}

void ApplyArguments(const SqlArguments& arguments, Session& session) {
  DefineAll(session, "hiveconf:", arguments.hiveconfs);
  DefineAll(session, "hivevar:", arguments.hivevars);
  if (arguments.database) session.Use(*arguments.database);
}

int RunSql(const SqlArguments& arguments, OutputStyle style) {
  ConsoleOutput output(style, true);
  Warehouse warehouse(LoadSettings());
  Session session(warehouse, output);
  ApplyArguments(arguments, session);
  for (const std::string& file :
       arguments.init_files.empty() ? HivercFiles() : arguments.init_files) {
    session.RunFile(FindScript(warehouse, file));
  }
  if (arguments.database) session.Use(*arguments.database);  // Over a USE in those files.

  output.SetSilent(arguments.is_silent);
  if (arguments.echoes) output.EchoStatements();
  if (!arguments.texts.empty()) {
    for (const std::string& text : arguments.texts) session.RunScript(text);
  } else if (arguments.file && *arguments.file != "-") {
    session.RunFile(FindScript(warehouse, *arguments.file));
  } else if (arguments.file || isatty(STDIN_FILENO) != 1) {
    session.RunScript(ReadScriptFromInput());
  } else {
    RunSqlShell(session, warehouse.settings().home / "sql_history",
                [&](const std::string& text) { session.RunScript(text); });
    return 0;
  }
  return session.has_ignored_errors() ? 1 : 0;
}

void AddSqlCommand(CLI::App& app) {
  const auto arguments = std::make_shared<SqlArguments>();
  const auto style = std::make_shared<std::string>(isatty(STDOUT_FILENO) == 1 ? "table" : "hive");
  CLI::App* command = app.add_subcommand(
      "sql", "Run HiveQL from -e, -f or standard input; on a terminal, start a shell");
  // Scripts write -hiveconf, which -h would take for a successful request for help.
  command->set_help_flag("--help", "Print this help and exit");
  command->allow_non_standard_option_names();
  const auto add_repeated = [&](const char* names, std::vector<std::string>& values,
                                const char* type, const char* help) {
    command->add_option(names, values, help)->type_name(type)->allow_extra_args(false);
  };
  const auto take_text = [arguments](const std::string& text) { arguments->texts = {text}; };
  command->add_option_function<std::string>("-e", take_text, "Run these statements")
      ->type_name("SQL");
  command->add_option("-f", arguments->file, "Run this script")->type_name("FILE")->excludes("-e");
  command->add_flag("-S,--silent", arguments->is_silent, "Print only results, warnings and errors");
  add_repeated("-d,-hivevar,--define,--hivevar", arguments->hivevars, "NAME=VALUE", "Set ${NAME}");
  add_repeated("-hiveconf,--hiveconf", arguments->hiveconfs, "NAME=VALUE",
               "Set a Hive setting, or ${hiveconf:NAME}");
  add_repeated("-i", arguments->init_files, "FILE", "Run this script first, in place of .hiverc");
  command->add_option("--database", arguments->database, "Start in this database")
      ->type_name("NAME");
  command->add_option("--output", *style, "How results print; table on a terminal, otherwise hive")
      ->check(CLI::IsMember(kOutputStyles))
      ->type_name("STYLE");
  command->callback([arguments, style] {
    if (const int code = RunSql(*arguments, kOutputStyles.at(*style)))
      throw CLI::RuntimeError(code);
  });
}

}  // namespace forage
