#include "engine/batch_cache.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <numeric>
#include <utility>

#include "types/arrow_form.h"

namespace forage::engine {
namespace {

std::int64_t HeldBytes(const arrow::ArrayData& array) {
  constexpr std::int64_t kArrayBytes = 512;
  std::int64_t bytes = kArrayBytes;
  for (const auto& buffer : array.buffers) bytes += buffer ? buffer->capacity() : 0;
  for (const auto& child : array.child_data) bytes += HeldBytes(*child);
  return bytes;
}

Batch WithColumns(const Batch& batch, const std::vector<std::size_t>& columns) {
  return Unwrap(batch->SelectColumns({columns.begin(), columns.end()}));
}

class CachedReader : public BatchReader {
 public:
  CachedReader(std::shared_ptr<const std::vector<Batch>> batches, std::vector<std::size_t> columns)
      : batches_(std::move(batches)), columns_(std::move(columns)) {}

  Batch Next() override {
    return next_ < batches_->size() ? WithColumns((*batches_)[next_++], columns_) : nullptr;
  }

 private:
  std::shared_ptr<const std::vector<Batch>> batches_;
  std::vector<std::size_t> columns_;
  std::size_t next_ = 0;
};

}  // namespace

class BatchCache::FillingReader : public BatchReader {
 public:
  FillingReader(BatchCache& cache, std::size_t split, std::vector<std::size_t> columns)
      : cache_(cache),
        split_(split),
        columns_(std::move(columns)),
        reader_(cache.rows_.OpenSplit(split, cache.all_columns_)) {}

  Batch Next() override {
    const Batch batch = reader_->Next();
    if (batch && kept_) {
      std::int64_t bytes = 0;
      for (const auto& column : batch->column_data()) bytes += HeldBytes(*column);
      kept_->push_back(batch);
      // Room is never given back, so that no later split is read in vain.
      const std::int64_t room_bytes = *cache_.room_ -= bytes;
      if (room_bytes < 0) kept_.reset();
    } else if (kept_) {
      const std::lock_guard lock(cache_.mutex_);
      cache_.splits_[split_] = std::move(kept_);
    }
    return batch ? WithColumns(batch, columns_) : nullptr;
  }

 private:
  BatchCache& cache_;
  std::size_t split_;
  std::vector<std::size_t> columns_;
  std::unique_ptr<BatchReader> reader_;
  std::unique_ptr<Batches> kept_ = std::make_unique<Batches>();
};

BatchCache::BatchCache(StoreScan& rows, std::size_t column_count, std::shared_ptr<CacheRoom> room)
    : rows_(rows), all_columns_(column_count), room_(std::move(room)), splits_(rows.SplitCount()) {
  std::iota(all_columns_.begin(), all_columns_.end(), 0);
}

std::unique_ptr<BatchReader> BatchCache::OpenSplit(std::size_t index,
                                                   const std::vector<std::size_t>& columns) {
  if (const std::lock_guard lock(mutex_); splits_[index])
    return std::make_unique<CachedReader>(splits_[index], columns);
  if (*room_ <= 0) return rows_.OpenSplit(index, columns);
  return std::make_unique<FillingReader>(*this, index, columns);
}

}  // namespace forage::engine
