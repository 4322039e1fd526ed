#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/spawn.h"
#include "engine/scripts/script_context.h"

namespace forage::engine {

// As Hive cuts a command: at spaces, and at each quote that opens or closes. No shell is involved.
std::vector<std::string> SplitScriptCommand(std::string_view command);

// The program, its folder and its environment. Throws if there is no such program.
// `operator_id` tells the scripts of one statement apart.
SpawnRequest PrepareScriptCommand(std::string_view command, const std::string& operator_id,
                                  const ScriptContext& context);

}  // namespace forage::engine
