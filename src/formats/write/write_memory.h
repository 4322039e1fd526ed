#pragma once

#include <cstddef>
#include <cstdint>

namespace forage {

// The memory that all the writes of this process share, by what it is for.
struct WriteMemory {
  // They take a quarter of this limit, and at most 416 MB.
  static void SetLimit(std::int64_t memory_limit_bytes);
  // Under the limit that was set last.
  static WriteMemory Current();
  static WriteMemory Under(std::int64_t memory_limit_bytes);

  std::size_t total_bytes() const {
    return queue_bytes + waiting_bytes + encoding_bytes + open_file_bytes;
  }

  std::size_t queue_bytes;      // Batches between a reader and the writers.
  std::size_t waiting_bytes;    // Rows in partitions' buffers, or in a sort.
  std::size_t encoding_bytes;   // Row groups on their way into a file.
  std::size_t open_file_bytes;  // Footers and the like.
};

// While it lives, it holds a part of the encoding memory. It waits until that is free, and a part
// that is larger than the whole waits until it is alone. A thread must not hold two.
class EncodingLease {
 public:
  explicit EncodingLease(std::size_t bytes);
  ~EncodingLease();
  EncodingLease(const EncodingLease&) = delete;
  EncodingLease& operator=(const EncodingLease&) = delete;

 private:
  std::size_t bytes_;
};

}  // namespace forage
