#include "compat/sqoop/tools.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/old_cluster.h"
#include "base/text.h"
#include "compat/sqoop/flags.h"
#include "compat/sqoop/import_flags.h"
#include "compat/sqoop/log.h"
#include "compat/sqoop/text_flags.h"

namespace forage::sqoop {
namespace {

constexpr auto kTools = std::to_array<Tool>({
    {"import", kImport, "Copy a table or a query into a folder or a Hive table", true,
     CheckImportFlags, RunImport, ExplainImport},
    {"import-all-tables", kImportAll, "Copy every table of a database", true, CheckImportFlags,
     RunImportAllTables, ExplainImportAllTables},
    {"export", kExport, "Copy a folder or a Hive table into MySQL", true, CheckExport, RunExport,
     ExplainExport},
    {"eval", kEval, "Run SQL and show its result", false, CheckEval, RunEval},
    {"job", kJob, "Save a command, or run a saved one", false, CheckJob, RunJob, ExplainJob},
    {"merge", kMerge, "Replace a folder's rows with newer ones of the same key", true, CheckMerge,
     RunMerge},
    {"create-hive-table", kCreateHiveTable, "Create a Hive table like a MySQL table", true,
     CheckCreateHiveTable, RunCreateHiveTable},
    {"codegen", kCodegen, "Record a table's columns for merge", false, CheckCodegen, RunCodegen},
    {"list-databases", kList, "List a server's databases", false, CheckList, RunList},
    {"list-tables", kList, "List a database's tables", false, CheckList, RunList},
});

}  // namespace

std::span<const Tool> AllTools() { return kTools; }

const Tool& ToolNamed(const std::string& name) {
  const auto tool = std::ranges::find(kTools, name, &Tool::name);
  if (tool != kTools.end()) return *tool;
  if (name == "metastore" || name == "import-mainframe") {
    throw UsageError({.cause = fmt::format("sqoop {} is not supported", name),
                      .fix = name == "metastore" ? "saved jobs need no server" : "use MySQL"});
  }
  std::vector<std::string> names;
  names.reserve(kTools.size());
  for (const Tool& each : kTools) names.emplace_back(each.name);
  const std::string shown = name.substr(0, name.find('='));
  throw UsageError({.cause = "No such sqoop tool: " + Printable(shown),
                    .fix = NearNameHint(shown, names, "see 'sqoop help'")});
}

Arguments ParseCommand(const std::vector<std::string>& words) {
  if (words.empty()) throw UsageError({.cause = "no tool is named", .fix = "see 'sqoop help'"});
  return ParseArguments(words[0], ToolNamed(words[0]).bit, {words.begin() + 1, words.end()});
}

void RunTool(Context& context, const Arguments& arguments) {
  const Tool& tool = ToolNamed(arguments.tool);
  tool.check(arguments);
  if (tool.writes) CheckMayWrite();
  LogWarnings(arguments.warnings);
  WarnOfLongDelimiters(arguments);
  RunUnlessSkipped([&] { tool.run(context, arguments); });
}

void RunUnlessSkipped(const std::function<void()>& transfer) {
  try {
    transfer();
  } catch (const AlreadyCommitted& done) {
    LogWarning(fmt::format("Skipped: {}", done.what()));
  }
}

std::string ExplainTool(Context& context, const Arguments& arguments) {
  const Tool& tool = ToolNamed(arguments.tool);
  tool.check(arguments);
  if (tool.explain != nullptr) return tool.explain(context, arguments);
  return fmt::format("# forage has no other command for this: keep 'forage sqoop {}'.\n",
                     tool.name);
}

}  // namespace forage::sqoop
