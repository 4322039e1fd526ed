#pragma once

#include <CLI/CLI.hpp>

#include <string>

// What several commands share.

namespace forage {

// A check for CLI11: an unset shell variable must not turn a partial copy into a whole one.
std::string RefuseBlank(const std::string& text);

// An option that takes text, which cannot be blank.
CLI::Option* AddText(CLI::App& command, const std::string& flag, std::string& value,
                     const std::string& kind, const std::string& help);

// A line on standard output. A failure to print must not end a committed command with another code
// than 0.
void PrintCommitted(const std::string& line);

}  // namespace forage
