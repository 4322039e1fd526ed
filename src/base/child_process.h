#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace forage {

// Runs a program from the PATH, with no shell and no input, and hands on what it prints. Throws
// unless it ends with code 0. A request to cancel ends it.
void RunChildProcess(std::vector<std::string> arguments,
                     const std::function<void(std::string_view bytes)>& print);

}  // namespace forage
