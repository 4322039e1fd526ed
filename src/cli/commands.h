#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

// Each function adds commands, whose callbacks run them. A callback ends the program with another
// exit code than 0 by throwing an Error, or CLI::RuntimeError(code) if all has been said.
namespace forage {

void AddImportCommand(CLI::App& app);
void AddExportCommand(CLI::App& app);
void AddCopyCommand(CLI::App& app);
void AddSyncCommand(CLI::App& app);
void AddSyncsCommand(CLI::App& app);
void AddVerifyCommand(CLI::App& app);
void AddSqlCommand(CLI::App& app);
void AddFsCommand(CLI::App& app);
void AddTablesCommand(CLI::App& app);
void AddDescribeCommand(CLI::App& app);
void AddBookmarkCommand(CLI::App& app);
void AddCompactCommand(CLI::App& app);
void AddRestoreCommand(CLI::App& app);
void AddSettleCommand(CLI::App& app);
void AddDoctorCommand(CLI::App& app);
void AddPipelineCommands(CLI::App& app);
void AddServeCommand(CLI::App& app);

struct CommandGroup {
  std::string_view names;  // Of the commands that `add` adds, with spaces between them.
  void (*add)(CLI::App& app);
};

// The whole program. `fronts` are the commands that stand in for other programs.
int RunCommandLine(int argc, char** argv, std::span<const CommandGroup> fronts);

}  // namespace forage
