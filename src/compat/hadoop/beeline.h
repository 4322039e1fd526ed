#pragma once

#include "compat/hadoop/hive_arguments.h"

namespace forage {

// Runs scripts with Beeline's `!` commands and output. Returns the exit code.
int RunAsBeeline(const HiveArguments& arguments);

}  // namespace forage
