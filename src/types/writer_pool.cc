#include "types/writer_pool.h"

#include <arrow/record_batch.h>

#include <utility>

namespace forage {

void WriterPool::Write(const Batch& batch) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(sink_.NewWriter());
  std::unique_ptr<BatchWriter> writer = std::move(idle_.back());
  idle_.pop_back();
  const std::int64_t first_row = std::exchange(rows_, rows_ + batch->num_rows()) + 1;
  lock.unlock();
  writer->Write(batch, first_row);
  lock.lock();
  idle_.push_back(std::move(writer));
}

}  // namespace forage
