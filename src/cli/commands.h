#pragma once

#include <CLI/App.hpp>

// Each function adds one command, whose callback runs it. A callback ends the program with another
// exit code than 0 by throwing an Error, or CLI::RuntimeError(code) if all has been said.
namespace forage {

void AddImportCommand(CLI::App& app);
void AddSqlCommand(CLI::App& app);
void AddFsCommand(CLI::App& app);
void AddTablesCommand(CLI::App& app);
void AddDescribeCommand(CLI::App& app);

// The whole program.
int RunCommandLine(int argc, char** argv);

}  // namespace forage
