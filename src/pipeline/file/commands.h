#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/options.h"

namespace forage::pipeline {

// What the command line knows of import, export, copy and verify, whose flags are a step's keys.
struct Commands {
  std::function<std::vector<OptionSpec>(const std::string& command)> flags_of;
  // Throws the Error that the command would for these arguments, but runs nothing. Returns the
  // outside table that the command would write, as dashboards know it, or else nothing.
  std::function<std::string(const std::vector<std::string>& arguments)> check;
};

}  // namespace forage::pipeline
