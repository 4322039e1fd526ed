#pragma once

#include <functional>
#include <string>

#include "base/error.h"

namespace forage::net {

// Calls `attempt` with 0, 1 and so on, until one call throws no PassingError. If all `count` do, it
// throws one that lists them. Any other error, such as a refused password, ends it at once.
void TryInTurn(std::size_t count, const std::function<void(std::size_t)>& attempt);

// Call it while handling `error`. Throws it again at a server, with `fix` if it has none, and keeps
// its kind.
[[noreturn]] void RethrowAt(const Error& error, const std::string& server,
                            const std::string& fix = "");

}  // namespace forage::net
