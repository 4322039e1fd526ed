#include "warehouse/row_buffer.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace forage {

void RowBuffer::StartBlock(std::size_t bytes) {
  // Blocks grow with the buffer, so that little of it stands empty.
  const std::size_t size =
      std::clamp<std::size_t>(std::bit_floor(held_bytes() / 2), 512, kBlockMaxBytes);
  full_bytes_ += last_.capacity();
  if (last_.size() > 0) full_.push_back(std::move(last_));
  last_.Room(std::max(size, bytes));
}

RowBlocks RowBuffer::TakeBlocks() {
  if (last_.size() > 0) full_.push_back(std::move(last_));
  last_ = {};
  full_bytes_ = 0;
  return std::exchange(full_, {});
}

void GatheredRows::Add(StagedPartition* partition, RowBlocks blocks, std::size_t full_bytes,
                       std::size_t budget_bytes) {
  std::unique_lock lock(mutex_);
  Gathered& gathered = gathered_[partition];
  for (ByteBuffer& block : blocks) {
    gathered.held_bytes += block.capacity();
    held_bytes_ += block.capacity();
    gathered.blocks.push_back(std::move(block));
  }
  for (bool is_full = gathered.held_bytes >= full_bytes; is_full || held_bytes_ > budget_bytes;
       is_full = false) {
    StagedPartition* const written = is_full ? partition : NextLargest();
    RowBlocks taken = TakeLocked(written);
    lock.unlock();
    if (!taken.empty()) written->Add(std::move(taken));
    lock.lock();
  }
}

RowBlocks GatheredRows::Take(StagedPartition* partition) {
  const std::lock_guard lock(mutex_);
  return TakeLocked(partition);
}

RowBlocks GatheredRows::TakeLocked(StagedPartition* partition) {
  Gathered& gathered = gathered_[partition];
  held_bytes_ -= std::exchange(gathered.held_bytes, 0);
  return std::exchange(gathered.blocks, {});
}

// The largest go first, which gives the fewest and largest writes.
StagedPartition* GatheredRows::NextLargest() {
  while (!largest_.empty() && gathered_[largest_.back().second].held_bytes < largest_.back().first)
    largest_.pop_back();  // It has been written since.
  if (largest_.empty()) {
    for (const auto& [partition, gathered] : gathered_) {
      if (gathered.held_bytes > 0) largest_.emplace_back(gathered.held_bytes, partition);
    }
    std::ranges::sort(largest_, {}, [](const auto& entry) { return entry.first; });
    auto first = largest_.end();
    for (std::size_t bytes = 0; bytes <= held_bytes_ / 8;) bytes += (--first)->first;
    largest_.erase(largest_.begin(), first);
  }
  StagedPartition* const partition = largest_.back().second;
  largest_.pop_back();
  return partition;
}

}  // namespace forage
