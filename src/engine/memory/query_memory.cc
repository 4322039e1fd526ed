#include "engine/memory/query_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "formats/write/write_memory.h"

namespace forage::engine {
namespace {

// The program's code, its libraries, and the buffers of a few readers.
constexpr std::int64_t kProgramBytes = 88 << 20;
constexpr std::int64_t kOperatorMinBytes = 40 << 20;

constinit std::atomic<int> concurrent_queries = 1;

}  // namespace

OutOfMemoryError::OutOfMemoryError(const Settings& settings)
    : Error({.cause = fmt::format("the query ran out of memory under a memory_limit of {}MB",
                                  MemoryLimitBytes(settings) >> 20),
             .fix = "raise that setting"}) {}

void SetConcurrentQueries(int count) { concurrent_queries = count; }

std::int64_t ProcessLimitBytes(const Settings& settings) {
  return std::max(MemoryLimitBytes(settings), kProgramBytes + kOperatorMinBytes);
}

std::int64_t OperatorBytes(const Settings& settings, const MemoryUsers& users) {
  const std::int64_t limit_bytes = MemoryLimitBytes(settings);
  const std::int64_t writer_bytes =
      users.has_writer ? static_cast<std::int64_t>(WriteMemory::Under(limit_bytes).total_bytes())
                       : 0;
  const std::int64_t share_bytes = (limit_bytes - kProgramBytes - writer_bytes) /
                                   (std::int64_t{concurrent_queries} * users.chained_queries);
  return std::max(share_bytes, std::min(kOperatorMinBytes, limit_bytes));
}

}  // namespace forage::engine
