#pragma once

#include <optional>
#include <string>
#include <vector>

namespace forage {

// The names of the symbolic links in a folder on the machine, or nothing if it cannot be listed.
// A process lists a folder again only if it may have changed. Safe from any thread.
std::optional<std::vector<std::string>> LinksIn(const std::string& folder);

}  // namespace forage
