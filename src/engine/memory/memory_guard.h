#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace forage::engine {

// Keeps the process's resident size near a limit while a query runs. DuckDB counts only what its
// operators store, and not the values that pass between them, nor what the allocators keep.
//
// A refused allocation trips every guard of the process. Nobody can tell whose memory it is, and a
// library may take the refusal for bad input and go on, so no running query can be trusted.
class MemoryGuard {
 public:
  // With no limit, it only learns of refusals. `on_trip` runs inside an allocation, on any thread.
  MemoryGuard(std::optional<std::int64_t> limit_bytes, std::function<void()> on_trip);
  ~MemoryGuard();
  MemoryGuard(const MemoryGuard&) = delete;
  MemoryGuard& operator=(const MemoryGuard&) = delete;

  // From now on a lower limit is only an aim: where a guard would trip, it takes this limit
  // instead.
  static void SetFallbackLimit(std::int64_t limit_bytes);

  bool has_tripped() const { return has_tripped_; }
  void Reset() { has_tripped_ = false; }

  // The program's allocators ask before each allocation. After a false, they refuse it if they can.
  static bool HasRoomFor(std::size_t bytes) {
    allocated_bytes_ += bytes;
    return allocated_bytes_ < next_check_bytes_ || CheckRoomFor(bytes);
  }
  // All that the calling thread has asked for so far, whether or not it has been freed.
  static std::size_t AllocatedByThread() { return allocated_bytes_; }

 private:
  static bool CheckRoomFor(std::size_t bytes);
  static void UpdateCeiling();

  static constinit inline thread_local std::size_t allocated_bytes_ = 0;
  static constinit inline thread_local std::size_t next_check_bytes_ = 0;

  std::int64_t ceiling_bytes_ = 0;  // 0 with no limit.
  std::function<void()> on_trip_;
  std::atomic<bool> has_tripped_ = false;
};

}  // namespace forage::engine
