#include "cli/options.h"

#include <cstdio>

#include "base/text.h"

namespace forage {

std::string RefuseBlank(const std::string& text) {
  return Trim(text).empty() ? "the value is empty, perhaps from an unset variable" : "";
}

CLI::Option* AddText(CLI::App& command, const std::string& flag, std::string& value,
                     const std::string& kind, const std::string& help) {
  return command.add_option(flag, value, help)->type_name(kind)->check(RefuseBlank);
}

void PrintCommitted(const std::string& line) { std::puts(line.c_str()); }

}  // namespace forage
