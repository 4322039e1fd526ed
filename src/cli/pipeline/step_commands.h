#pragma once

#include <functional>

#include "cli/transfer/declared_flags.h"
#include "pipeline/file/commands.h"

namespace CLI {
class App;
}

namespace forage {

// The real definitions of the commands that are a pipeline's actions.
pipeline::Commands StepCommands();

// What a command tells of itself when a pipeline file is being checked.
struct StepHooks {
  std::vector<const DeclaredFlags*> flags;
  // Takes the place of the command's callback, and is as Commands::check. It must change nothing
  // and reach no server.
  std::function<std::string()> check;
};

void AddStepHooks(CLI::App& command, StepHooks hooks);

}  // namespace forage
