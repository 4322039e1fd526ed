#pragma once

#include <optional>
#include <string>

namespace forage {

// The permission bits after a change as chmod takes it: octal, or clauses such as "u=rw,go-w".
// Empty if `change` is neither.
std::optional<unsigned> ChangedMode(unsigned mode, const std::string& change, bool is_folder);

}  // namespace forage
