#pragma once

#include <cstddef>
#include <functional>

namespace forage {

// The cores that this process may run on.
std::size_t CoreCount();

// Calls task(0) … task(count - 1) on up to `thread_count` threads, the caller's among them.
// After a failure no further task starts, and the first exception is rethrown.
void ParallelFor(std::size_t count, std::size_t thread_count,
                 const std::function<void(std::size_t)>& task);

}  // namespace forage
