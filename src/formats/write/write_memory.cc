#include "formats/write/write_memory.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include "base/cancellation.h"

namespace forage {
namespace {

std::atomic<std::int64_t> write_memory_limit_bytes = INT64_MAX;

// Leases are given in the order of asking, so small ones cannot starve a large one.
struct EncodingLedger {
  std::mutex mutex;
  std::condition_variable changed;
  std::size_t leased_bytes = 0;
  std::list<const EncodingLease*> waiting;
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
  // Another job's merge may hold the memory for minutes.
  const OnCancel on_cancel([] {
    const std::lock_guard lock(encoding_ledger.mutex);
    encoding_ledger.changed.notify_all();
  });
  std::unique_lock lock(ledger.mutex);
  const auto place = ledger.waiting.insert(ledger.waiting.end(), this);
  bool is_granted = false;
  ledger.changed.wait(lock, [&] {
    is_granted = place == ledger.waiting.begin() &&
                 (ledger.leased_bytes == 0 ||
                  ledger.leased_bytes + bytes <= WriteMemory::Current().encoding_bytes);
    return is_granted || IsCancelled();
  });
  ledger.waiting.erase(place);
  ledger.changed.notify_all();
  if (!is_granted) throw Cancelled();
  ledger.leased_bytes += bytes;
}

EncodingLease::~EncodingLease() {
  const std::lock_guard lock(encoding_ledger.mutex);
  encoding_ledger.leased_bytes -= bytes_;
  encoding_ledger.changed.notify_all();
}

}  // namespace forage
