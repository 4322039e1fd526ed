#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/child_process.h"
#include "base/text.h"
#include "session/statements.h"
#include "warehouse/fs/fs_shell.h"

namespace forage {
namespace {

// Cuts at blanks. With `heeds_quotes`, a word may hold blanks inside ' or ", which are dropped.
std::vector<std::string> CommandArguments(std::string_view text, bool heeds_quotes) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (const char byte : text) {
    if (quote == 0 && (byte == ' ' || byte == '\t' || byte == '\n')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (quote == 0 && heeds_quotes && (byte == '\'' || byte == '"')) {
      quote = byte;
    } else if (quote != 0 && byte == quote) {
      quote = 0;
    } else {
      words.back() += byte;
    }
  }
  if (quote != 0) throw Error({.cause = "a quote is not closed"});
  return words;
}

void ListSettings(const SessionState& session) {
  const hiveql::Variables& variables = session.settings.variables();
  std::string text;
  for (const auto& [prefix, values] :
       {std::pair("hiveconf:", &variables.hiveconf), std::pair("hivevar:", &variables.hivevar),
        std::pair("system:", &variables.system)}) {
    for (const auto& [name, value] : *values) {
      text += fmt::format("{}{}={}\n", values == &variables.hiveconf ? "" : prefix, name,
                          session.settings.Shown(prefix + name));
    }
  }
  session.output.Text(text);
}

void RunSet(SessionState& session, std::string_view argument) {
  if (argument.empty() || argument == "-v") return ListSettings(session);
  const std::size_t equals = argument.find('=');
  const std::string_view name = Trim(argument.substr(0, equals));
  if (equals != std::string_view::npos) {
    return session.settings.Set(name, Trim(argument.substr(equals + 1)));
  }
  if (ToLower(name).starts_with("role ")) throw Error({.cause = "roles are not supported"});
  if (session.settings.Find(name)) {
    session.output.Text(fmt::format("{}={}\n", name, session.settings.Shown(name)));
  } else if (name.find(':') == std::string_view::npos) {
    session.output.Text(fmt::format("{} is undefined\n", name));
  } else {
    throw Error({.cause = Quoted(name) + " is not defined"});
  }
}

void RunReset(SessionState& session, std::string_view argument) {
  if (argument.empty()) session.settings.Reset();
  for (const std::string& name : CommandArguments(argument, false)) session.settings.Reset(name);
}

// The jars of the built-in SerDes, codecs and HBase handler, by a part of their usual names.
bool IsBuiltInJar(const std::string& path) {
  constexpr auto kParts = std::to_array<std::string_view>(
      {"json-serde", "jsonserde", "json_serde", "hive-serde", "csv-serde", "opencsv", "hcatalog",
       "hive-contrib", "hive_contrib", "hadoop-lzo", "parquet", "orc-core", "hbase-", "zookeeper",
       "guava", "htrace"});
  const std::string name = ToLower(path.substr(path.rfind('/') + 1));
  return std::ranges::any_of(
      kParts, [&](std::string_view part) { return name.find(part) != std::string::npos; });
}

void AddResource(SessionState& session, ResourceKind kind, const std::string& text) {
  try {
    session.resources.Add(kind, text);
  } catch (const Error& error) {
    if (kind != ResourceKind::kJar || !IsBuiltInJar(text) || error.kind() != ErrorKind::kFailure)
      throw;
    session.output.Report("The jar is not needed: its formats are built in");
  }
}

// ADD, LIST or DELETE.
void RunResourceCommand(SessionState& session, const hiveql::Command& command) {
  std::vector<std::string> paths = CommandArguments(command.argument, true);
  const std::optional<ResourceKind> kind = FindResourceKind(paths.empty() ? "" : paths.front());
  if (!kind || (command.word == "add" && paths.size() < 2)) {
    throw Error({.cause = "expected JAR, FILE or ARCHIVE, and a path"});
  }
  paths.erase(paths.begin());
  const std::vector<std::string> added = session.resources.List(*kind);
  for (const std::string& path : paths.empty() ? added : paths) {
    if (command.word == "add") {
      AddResource(session, *kind, path);
    } else if (command.word == "delete") {
      session.resources.Delete(*kind, path);
    } else if (std::ranges::count(added, path) > 0) {
      session.output.Text(path + '\n');
    }
  }
}

void RunDfs(const SessionState& session, std::string_view argument) {
  const int code =
      RunFsCommand(session.warehouse.store(), CommandArguments(argument, true),
                   {.result = [&](std::string_view bytes) { session.output.Text(bytes); },
                    .message = [&](std::string_view line) { session.output.Warn(line); }});
  if (code != 0) throw Error({.cause = fmt::format("dfs ended with code {}", code)});
}

}  // namespace

void Execute(SessionState& session, const hiveql::Command& command) {
  if (command.word == "quit") {
    session.has_ended = true;
  } else if (command.word == "set") {
    RunSet(session, command.argument);
  } else if (command.word == "reset") {
    RunReset(session, command.argument);
  } else if (command.word == "dfs") {
    RunDfs(session, command.argument);
  } else if (command.word != "source" && command.word != "!") {
    RunResourceCommand(session, command);
  } else if (command.argument.empty()) {
    throw Error({.cause = command.word == "!" ? "expected a command" : "expected a script's path"});
  } else if (command.word == "source") {
    RunScriptFile(session, Join(CommandArguments(command.argument, true), " "));
  } else {
    RunChildProcess(CommandArguments(command.argument, false),
                    [&](std::string_view bytes) { session.output.Text(bytes); });
  }
}

}  // namespace forage
