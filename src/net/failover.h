#pragma once

#include <functional>
#include <string>

#include "base/error.h"

namespace forage::net {

// Calls `attempt` with 0, 1 and so on, until one call throws no TransientError. If all `count` do,
// it throws one that lists them. Any other error, such as a refused password, ends it at once.
void TryInTurn(std::size_t count, const std::function<void(std::size_t)>& attempt);

// The same error, of the same kind, with `fix` if it needs one and has none.
Error WithFix(const Error& error, const std::string& fix);

}  // namespace forage::net
