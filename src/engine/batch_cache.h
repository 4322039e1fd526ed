#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "warehouse/table_store.h"

namespace forage::engine {

// The bytes that the caches of one query may still take.
using CacheRoom = std::atomic<std::int64_t>;

// Keeps the batches of a scan that one query reads several times, so that its files are opened and
// decoded once. Splits that find no room are read again. Safe from any thread.
class BatchCache {
 public:
  // `rows` has `column_count` columns, and must outlive this.
  BatchCache(StoreScan& rows, std::size_t column_count, std::shared_ptr<CacheRoom> room);

  // As StoreScan::OpenSplit(). This must outlive the reader.
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index,
                                         const std::vector<std::size_t>& columns);

 private:
  using Batches = std::vector<Batch>;
  class FillingReader;

  StoreScan& rows_;
  std::vector<std::size_t> all_columns_;
  std::shared_ptr<CacheRoom> room_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Batches>> splits_;  // Null until one is read to its end.
};

}  // namespace forage::engine
