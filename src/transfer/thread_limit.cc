#include "transfer/thread_limit.h"

#include <algorithm>

namespace forage {

ThreadLimit::Place::Place(ThreadLimit& limit) : limit_(limit) {
  std::unique_lock lock(limit_.mutex_);
  limit_.Enter(lock);
}

ThreadLimit::Place::~Place() {
  const std::lock_guard lock(limit_.mutex_);
  --limit_.working_;
  limit_.has_room_.notify_all();
}

void ThreadLimit::Place::Saw(std::size_t batch_bytes) {
  std::unique_lock lock(limit_.mutex_);
  ++limit_.batches_;
  std::size_t& recent_bytes = limit_.recent_batch_bytes_;
  recent_bytes = std::max(batch_bytes, recent_bytes - recent_bytes / 64);
  --limit_.working_;
  limit_.Enter(lock);
  if (limit_.working_ < limit_.AllowedThreads()) limit_.has_room_.notify_one();
}

void ThreadLimit::Enter(std::unique_lock<std::mutex>& lock) {
  has_room_.wait(lock, [&] { return working_ < AllowedThreads(); });
  ++working_;
}

std::size_t ThreadLimit::AllowedThreads() const {
  // Small rows are encoded a few at a time. A batch grows past this size only by large ones, of
  // which the reader, the encoder and the compressor each hold a copy or two.
  constexpr std::size_t kUsualBatchBytes = 2 << 20;
  constexpr std::size_t kCopiesOfLargeRow = 6;
  const std::size_t thread_bytes =
      kUsualBatchBytes +
      kCopiesOfLargeRow * (std::max(recent_batch_bytes_, kUsualBatchBytes) - kUsualBatchBytes);
  return std::clamp<std::size_t>(memory_bytes_ / thread_bytes, 1, batches_ + 1);
}

}  // namespace forage
