#pragma once

#include <string>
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

// The whole program. `add_fronts` adds the commands that stand in for other programs.
int RunCommandLine(int argc, char** argv, void (*add_fronts)(CLI::App& app));

}  // namespace forage
