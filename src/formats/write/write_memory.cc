#include "formats/write/write_memory.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

namespace forage {
namespace {

std::atomic<std::int64_t> write_memory_limit_bytes = INT64_MAX;

// Leases are given in the order of asking, so small ones cannot starve a large one.
struct EncodingLedger {
  std::mutex mutex;
  std::condition_variable changed;
  std::size_t leased_bytes = 0;
  std::uint64_t asked = 0;
  std::uint64_t given = 0;
} encoding_ledger;

}  // namespace

void WriteMemory::SetLimit(std::int64_t memory_limit_bytes) {
  write_memory_limit_bytes = memory_limit_bytes;
}

WriteMemory WriteMemory::Current() { return Under(write_memory_limit_bytes); }

WriteMemory WriteMemory::Under(std::int64_t memory_limit_bytes) {
  const std::size_t part =
      std::clamp<std::int64_t>(memory_limit_bytes / 4, 16 << 20, 416 << 20) / 13;
  return {.queue_bytes = part,
          .waiting_bytes = 4 * part,
          .encoding_bytes = 5 * part,
          .open_file_bytes = 3 * part};
}

EncodingLease::EncodingLease(std::size_t bytes) : bytes_(bytes) {
  EncodingLedger& ledger = encoding_ledger;
  std::unique_lock lock(ledger.mutex);
  const std::uint64_t turn = ledger.asked++;
  ledger.changed.wait(lock, [&] {
    return turn == ledger.given &&
           (ledger.leased_bytes == 0 ||
            ledger.leased_bytes + bytes <= WriteMemory::Current().encoding_bytes);
  });
  ++ledger.given;
  ledger.leased_bytes += bytes;
  ledger.changed.notify_all();
}

EncodingLease::~EncodingLease() {
  const std::lock_guard lock(encoding_ledger.mutex);
  encoding_ledger.leased_bytes -= bytes_;
  encoding_ledger.changed.notify_all();
}

}  // namespace forage
