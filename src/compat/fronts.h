#pragma once

#include "cli/commands.h"

// The commands that take the arguments of other programs.

namespace forage {

void AddSqoopCommand(CLI::App& app);
void AddHadoopCommands(CLI::App& app);

}  // namespace forage
