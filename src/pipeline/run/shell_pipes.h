#pragma once

#include <string>
#include <string_view>

namespace forage::pipeline {

// Puts `before` and `after` around each command of a shell script that is followed by a |, at any
// depth. The rest of the text stays as it is. From a syntax error on nothing is wrapped, as the
// shell stops there.
std::string WrapPipeWriters(std::string_view script, std::string_view before,
                            std::string_view after);

}  // namespace forage::pipeline
