#pragma once

#include <sys/types.h>

#include <optional>

namespace forage::dashboard {

// The account that owns the other end of a TCP connection, as the kernel tells it. None if that end
// is on another machine or has been closed, or if the kernel does not say.
std::optional<uid_t> PeerAccount(int connection);

}  // namespace forage::dashboard
