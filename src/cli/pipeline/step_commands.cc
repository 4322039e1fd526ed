#include "cli/pipeline/step_commands.h"

#include <CLI/CLI.hpp>

#include <map>
#include <utility>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/pipeline/pipeline_commands.h"
#include "cli/sql/sql_output.h"
#include "pipeline/run/sql_job.h"
#include "pipeline/run/step_process.h"

namespace forage {
namespace {

void AddActionCommands(CLI::App& app) {
  app.require_subcommand(1);
  AddImportCommand(app);
  AddExportCommand(app);
  AddCopyCommand(app);
  AddSyncCommand(app);
  AddVerifyCommand(app);
}

// The commands, with checks for callbacks.
class CheckingApp : public CLI::App {
 public:
  CheckingApp() {
    AddActionCommands(*this);
    for (CLI::App* command : get_subcommands({}))
      command->callback([this, command] { written = hooks[command].check(); });
  }

  std::map<const CLI::App*, StepHooks> hooks;
  std::string written;
};

std::vector<OptionSpec> FlagsOfCommand(const std::string& command) {
  const CheckingApp app;
  std::vector<OptionSpec> specs;
  for (const DeclaredFlags* flags : app.hooks.at(app.get_subcommand(command)).flags)
    std::ranges::move(flags->Specs(), std::back_inserter(specs));
  return specs;
}

std::string CheckCommandArguments(const std::vector<std::string>& arguments) {
  CheckingApp app;
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    throw UsageError({.cause = error.what(), .fix = "see 'forage " + arguments[0] + " --help'"});
  }
  if (arguments[0] != "sync" && std::ranges::count(arguments, "--follow") > 0) {
    throw UsageError({.cause = "a step with 'follow' would never end",
                      .fix = "leave it out, and each run takes the messages that have come since"});
  }
  return app.written;
}

pipeline::JobReport RunJob(const pipeline::Job& job) {
  if (job.arguments.empty()) {
    ConsoleOutput output(OutputStyle::kHive, false);
    RunSqlJob(job, output);
    return {};
  }
  std::vector<std::string> arguments = job.arguments;
  if (job.action != "verify" && job.action != "sync")
    arguments.insert(arguments.begin() + 1, {"--once", job.once});
  CLI::App app;
  AddActionCommands(app);
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
    return {};
  } catch (const CLI::RuntimeError& error) {
    const int code = error.get_exit_code();
    return {
        .exit_code = code,
        .error = code == 4 ? "the tables differ" : "it ended with code " + std::to_string(code)};
  } catch (const CommitUnknown& error) {
    if (job.action != "sync") throw;
    return {.exit_code = 1, .may_retry = true, .error = error.what()};  // A rerun only goes on.
  }
}

}  // namespace

void AddStepCommand(CLI::App& app) {
  app.add_subcommand(pipeline::kStepCommand)->group("")->callback([] {
    pipeline::ServeRunner(RunJob);
  });
}

pipeline::Commands StepCommands() { return {FlagsOfCommand, CheckCommandArguments}; }

void AddStepHooks(CLI::App& command, StepHooks hooks) {
  if (auto* app = dynamic_cast<CheckingApp*>(command.get_parent()))
    app->hooks[&command] = std::move(hooks);
}

}  // namespace forage
