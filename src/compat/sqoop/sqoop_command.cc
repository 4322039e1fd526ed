#include <fmt/format.h>

#include <algorithm>

#include "base/console.h"
#include "base/text.h"
#include "cli/fs_command.h"
#include "compat/fronts.h"
#include "compat/sqoop/flags.h"
#include "compat/sqoop/log.h"
#include "compat/sqoop/tools.h"

namespace forage {
namespace sqoop {
namespace {

std::string ToolsHelp() {
  std::vector<std::vector<std::string>> rows;
  for (const Tool& tool : AllTools())
    rows.push_back({fmt::format("  {}", tool.name), std::string(tool.summary)});
  return "usage: sqoop COMMAND [ARGS]\n\nAvailable commands:\n" + AlignColumns(rows, "ll") +
         "\nSee 'sqoop help COMMAND' for its flags. --explain prints the equivalent forage "
         "command.\n";
}

std::string FlagsHelp(const Tool& tool) {
  std::string used;
  std::string ignored;
  for (const Flag& flag : AllFlags()) {
    if ((flag.tools & tool.bit) == 0) continue;
    (flag.use == FlagUse::kNoEffect ? ignored : used) +=
        fmt::format("  {}{}{}{}\n", flag.name.size() == 1 ? "-" : "--", flag.name,
                    flag.value.empty() ? "" : " ", flag.value);
  }
  return fmt::format(
      "usage: sqoop {} [-D NAME=VALUE]... [--options-file FILE] [--explain] FLAGS\n\n{}. The flags "
      "mean what they do in Sqoop 1.4.7.\n\n{}\nAccepted, with no effect:\n{}",
      tool.name, tool.summary, used, ignored);
}

void RunWords(const std::vector<std::string>& given) {
  std::vector<std::string> words = ExpandOptionsFiles(given);
  const bool explains = std::erase(words, "--explain") > 0;
  const std::string first = words.empty() ? "" : words[0];
  if (first == "version" || first == "--version")
    return PrintResult("Sqoop 1.4.7\nas provided by forage " FORAGE_VERSION "\n");
  if (first == "help" || first == "--help" || first == "-h")
    return PrintResult(words.size() > 1 ? FlagsHelp(ToolNamed(words[1])) : ToolsHelp());
  const Arguments arguments = ParseCommand(words);
  const Tool& tool = ToolNamed(arguments.tool);
  if (arguments.Has("help")) return PrintResult(FlagsHelp(tool));
  Context context;
  if (explains) return PrintResult(ExplainTool(context, arguments));
  RunTool(context, arguments);
}

int RunSqoop(const std::vector<std::string>& words) {
  try {
    RunWords(words);
    return 0;
  } catch (const Error& error) {
    // For scripts that look for the word ERROR.
    LogError(error.ExitCode() == 3 ? "The outcome is unknown." : "The command failed.");
    if (error.ExitCode() == 2) throw Error(error.text());  // Sqoop has no code for wrong usage.
    throw;
  }
}

}  // namespace
}  // namespace sqoop

void AddSqoopCommand(CLI::App& app) {
  AddWordsCommand(app, "sqoop", "Run a command line of Sqoop's", sqoop::RunSqoop);
}

}  // namespace forage
