#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "types/stream.h"

namespace forage {

// Lets any thread write to a sink, with no more writers than write at once.
class WriterPool {
 public:
  explicit WriterPool(Sink& sink) : sink_(sink) {}

  // Rows are numbered in the order in which they arrive.
  void Write(const Batch& batch);

 private:
  Sink& sink_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<BatchWriter>> idle_;
  std::int64_t rows_ = 0;
};

}  // namespace forage
