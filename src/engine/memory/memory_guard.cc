#include "engine/memory/memory_guard.h"

#include <arrow/memory_pool.h>
#include <malloc.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "base/process_memory.h"

namespace forage::engine {
namespace {

// The rest of the promised fifth is for what the threads allocate between two checks.
constexpr std::int64_t kCeilingPercent = 115;
constexpr std::int64_t kCheckStepMinBytes = 512 << 10;

constinit std::atomic<std::int64_t> process_ceiling_bytes = 0;  // The highest guard's, or 0.
constinit std::atomic<std::int64_t> fallback_ceiling_bytes = 0;
constinit thread_local bool is_inside_guard = false;

struct Guards {
  std::mutex mutex;
  std::vector<MemoryGuard*> all;
};

Guards& TheGuards() {
  static auto* guards = new Guards;
  return *guards;
}

// Its holder allocates without a check, which would need the same lock.
class GuardsLock {
 public:
  GuardsLock() { is_inside_guard = true; }
  ~GuardsLock() { is_inside_guard = false; }
  GuardsLock(const GuardsLock&) = delete;
  GuardsLock& operator=(const GuardsLock&) = delete;

 private:
  std::lock_guard<std::mutex> lock_{TheGuards().mutex};
};

void ReleaseFreedMemory() {
  arrow::default_memory_pool()->ReleaseUnused();
  malloc_trim(0);
}

// malloc_trim() does not reach the free memory at the top of a thread's arena.
void KeepLittleFreedMemory(std::int64_t limit_bytes) {
  constexpr std::int64_t kLowLimitBytes = 1 << 30;
  if (limit_bytes >= kLowLimitBytes) return;
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(limit_bytes / 64));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(limit_bytes / 32));
}

// A process may be large for other reasons, as an import is, and must still run small queries.
std::int64_t CeilingFor(std::int64_t limit_bytes) {
  const std::int64_t ceiling_bytes = limit_bytes * kCeilingPercent / 100;
  const std::int64_t room_bytes = limit_bytes / 4;
  if (process_ceiling_bytes > 0 || ResidentBytes() + room_bytes <= ceiling_bytes)
    return ceiling_bytes;
  ReleaseFreedMemory();
  return std::max(ceiling_bytes, ResidentBytes() + room_bytes);
}

}  // namespace

MemoryGuard::MemoryGuard(std::optional<std::int64_t> limit_bytes, std::function<void()> on_trip)
    : on_trip_(std::move(on_trip)) {
  const GuardsLock lock;
  if (limit_bytes) {
    KeepLittleFreedMemory(*limit_bytes);
    ceiling_bytes_ = CeilingFor(*limit_bytes);
  }
  TheGuards().all.push_back(this);
  UpdateCeiling();
}

MemoryGuard::~MemoryGuard() {
  const GuardsLock lock;
  std::erase(TheGuards().all, this);
  UpdateCeiling();
}

void MemoryGuard::SetFallbackLimit(std::int64_t limit_bytes) {
  fallback_ceiling_bytes = limit_bytes * kCeilingPercent / 100;
}

void MemoryGuard::UpdateCeiling() {
  std::int64_t highest = 0;
  for (const MemoryGuard* guard : TheGuards().all)
    highest = std::max(highest, guard->ceiling_bytes_);
  process_ceiling_bytes = highest;
}

bool MemoryGuard::CheckRoomFor(std::size_t bytes) {
  const std::int64_t ceiling = process_ceiling_bytes;
  next_check_bytes_ = allocated_bytes_ + std::max(kCheckStepMinBytes, ceiling / 1024);
  const auto fits_under = [bytes](std::int64_t size) {
    return std::cmp_less_equal(bytes, size - ResidentBytes());
  };
  if (ceiling == 0 || is_inside_guard || fits_under(ceiling)) return true;
  const GuardsLock lock;
  if (fits_under(ceiling)) return true;  // Another thread has made room meanwhile.
  ReleaseFreedMemory();
  // Without a margin, a query at the ceiling would spend its time on releasing.
  if (fits_under(ceiling - ceiling / 50)) return true;
  if (const std::int64_t fallback = fallback_ceiling_bytes; fallback > ceiling) {
    for (MemoryGuard* guard : TheGuards().all) {
      if (guard->ceiling_bytes_ > 0) guard->ceiling_bytes_ = fallback;
    }
    UpdateCeiling();
    if (fits_under(fallback)) return true;
  }
  for (MemoryGuard* guard : TheGuards().all) {
    guard->has_tripped_ = true;
    guard->on_trip_();
  }
  return false;
}

}  // namespace forage::engine
