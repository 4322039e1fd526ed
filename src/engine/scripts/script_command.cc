#include "engine/scripts/script_command.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/process_group.h"
#include "base/text.h"

namespace forage::engine {
namespace {

std::string ScriptVariableName(std::string name) {
  std::ranges::replace_if(name, [](unsigned char byte) { return std::isalnum(byte) == 0; }, '_');
  return name;
}

Properties ScriptEnvironment(const Properties& settings, const std::string& operator_id) {
  constexpr std::size_t kTruncatedBytes = 20 << 10;
  Properties variables;
  variables.merge(EnvironmentWithoutSecrets());
  const std::string blacklist_name = "hive.script.operator.env.blacklist";
  const std::vector<std::string> left_out =
      Split(FindProperty(settings, blacklist_name).value_or(blacklist_name), ',');
  const bool truncates = IsTrueProperty(settings, "hive.script.operator.truncate.env");
  for (const auto& [name, value] : settings) {
    if (std::ranges::count(left_out, name) > 0) continue;
    variables[ScriptVariableName(name)] = truncates ? value.substr(0, kTruncatedBytes) : value;
  }
  variables[ScriptVariableName(FindProperty(settings, "hive.script.operator.id.env.var")
                                   .value_or("HIVE_SCRIPT_OPERATOR_ID"))] = operator_id;
  return variables;
}

// The working folder comes first, as in Hive.
std::string FindScriptProgram(const std::string& name, const std::filesystem::path& folder,
                              const std::string& search_path) {
  std::vector<std::string> places = {"."};
  if (name.find('/') == std::string::npos)
    std::ranges::move(Split(search_path, ':'), std::back_inserter(places));
  std::string not_executable;
  for (const std::string& place : places) {
    const std::filesystem::path file = (folder / place / name).lexically_normal();
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) continue;
    if (access(file.c_str(), X_OK) == 0) return file;
    not_executable = file;
  }
  if (!not_executable.empty()) {
    throw Error({.cause = Printable(not_executable) + " may not be executed",
                 .fix = "run chmod +x on it, or name its interpreter first"});
  }
  throw Error({.cause = "there is no program " + Quoted(name) + " among the added files or on PATH",
               .fix = "add it with ADD FILE, and then give only its name"});
}

}  // namespace

std::vector<std::string> SplitScriptCommand(std::string_view command) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char byte : command) {
    const bool is_quote = quote == 0 ? byte == '\'' || byte == '"' : byte == quote;
    if (is_quote) quote = quote == 0 ? byte : '\0';
    if (!is_quote && (quote != 0 || byte != ' ')) {
      words.back() += byte;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

SpawnRequest PrepareScriptCommand(std::string_view command, const std::string& operator_id,
                                  const ScriptContext& context) {
  SpawnRequest request = {.arguments = SplitScriptCommand(command)};
  if (request.arguments.empty()) throw Error({.cause = "the script's command is empty"});
  request.folder =
      context.working_folder ? context.working_folder() : std::filesystem::current_path();
  Properties variables = ScriptEnvironment(context.settings, operator_id);
  std::string& search_path = variables.try_emplace("PATH", "/usr/bin:/bin").first->second;

  std::string& program = request.arguments.front();
  if (context.fetch && program.find(":/") != std::string::npos) program = context.fetch(program);
  program = FindScriptProgram(program, request.folder, search_path);
  const std::vector<std::string> wrapper =
      SplitScriptCommand(FindProperty(context.settings, "hive.exec.script.wrapper").value_or(""));
  request.arguments.insert(request.arguments.begin(), wrapper.begin(), wrapper.end());
  request.program = FindScriptProgram(request.arguments.front(), request.folder, search_path);

  if (context.working_folder) search_path += ':' + request.folder;
  request.environment.emplace();
  for (const auto& [name, value] : variables)
    request.environment->emplace_back(name).append("=").append(value);
  return request;
}

}  // namespace forage::engine
