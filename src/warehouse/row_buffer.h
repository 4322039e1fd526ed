#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "warehouse/staged_partition.h"

namespace forage {

// One partition's encoded rows, in blocks, so that growing never copies them.
class RowBuffer {
 public:
  static constexpr std::size_t kBlockMaxBytes = 64 << 10;

  explicit RowBuffer(StagedPartition* partition) : partition_(partition) {}

  bool HasRoom(std::size_t bytes) const { return last_.capacity() - last_.size() > bytes; }
  // Of at least this size.
  void StartBlock(std::size_t bytes);
  void Add(std::string_view row) {
    ++row_count_;
    char* room = last_.Room(row.size());
    last_.Keep(static_cast<char*>(std::memcpy(room, row.data(), row.size())) + row.size());
  }
  void Prefetch() const { __builtin_prefetch(last_.view().end() + 32, 1); }

  // Leaves it empty.
  RowBlocks TakeBlocks();

  StagedPartition* partition() const { return partition_; }
  std::size_t held_bytes() const { return full_bytes_ + last_.capacity(); }
  // Ever, not only now.
  std::int64_t row_count() const { return row_count_; }

 private:
  ByteBuffer last_;
  std::size_t full_bytes_ = 0;
  std::int64_t row_count_ = 0;
  RowBlocks full_;
  StagedPartition* partition_;
};

// Gathers the blocks of all of a write's threads by partition, so that the size of row groups does
// not depend on the number of threads. Safe from any thread.
class GatheredRows {
 public:
  // The caller then writes the partition if it has `full_bytes`, and the largest partitions while
  // all hold more than `budget_bytes`.
  void Add(StagedPartition* partition, RowBlocks blocks, std::size_t full_bytes,
           std::size_t budget_bytes);

  RowBlocks Take(StagedPartition* partition);

 private:
  struct Gathered {
    RowBlocks blocks;
    std::size_t held_bytes = 0;
  };

  RowBlocks TakeLocked(StagedPartition* partition);
  StagedPartition* NextLargest();

  std::mutex mutex_;
  std::unordered_map<StagedPartition*, Gathered> gathered_;
  std::size_t held_bytes_ = 0;
  // Those that were the largest when last compared, in rising order. A search for each would be
  // slow.
  std::vector<std::pair<std::size_t, StagedPartition*>> largest_;
};

}  // namespace forage
