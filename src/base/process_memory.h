#pragma once

#include <cstdint>

namespace forage {

// The process's resident size, or 0 if the system does not tell it. It takes about a microsecond.
std::int64_t ResidentBytes();

}  // namespace forage
