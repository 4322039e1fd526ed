#include "engine/memory/paced_reader.h"

#include <arrow/record_batch.h>
#include <duckdb.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "engine/memory/memory_guard.h"
#include "types/row_filter.h"

namespace forage::engine {
namespace {

constexpr std::size_t kPacedBatchBytes = 8 << 20;

class PacedReader : public BatchReader {
 public:
  explicit PacedReader(std::unique_ptr<BatchReader> reader) : reader_(std::move(reader)) {}

  Batch Next() override {
    LearnFromLastBatch();
    while (!batch_ || next_row_ == batch_->num_rows()) {
      batch_ = nullptr;
      batch_ = reader_->Next();
      next_row_ = 0;
      if (!batch_) return nullptr;
    }
    given_rows_ = std::min(rows_max_, batch_->num_rows() - next_row_);
    RowMask mask(batch_->num_rows());
    std::fill_n(mask.begin() + next_row_, given_rows_, 1);
    next_row_ += given_rows_;
    Batch given = given_rows_ == batch_->num_rows() ? batch_ : KeepRows(batch_, mask);
    thread_ = std::this_thread::get_id();
    allocated_before_bytes_ = MemoryGuard::AllocatedByThread();
    return given;
  }

 private:
  // The thread that got a batch takes it through the query's operators before it asks again.
  void LearnFromLastBatch() {
    if (thread_ != std::this_thread::get_id()) return;
    const std::size_t bytes = MemoryGuard::AllocatedByThread() - allocated_before_bytes_;
    const auto fitting = static_cast<std::int64_t>(given_rows_ * kPacedBatchBytes / (bytes + 1));
    const auto most = std::min(2 * rows_max_, static_cast<std::int64_t>(duckdb_vector_size()));
    rows_max_ = std::clamp<std::int64_t>(fitting, 1, most);
  }

  std::unique_ptr<BatchReader> reader_;
  Batch batch_;
  std::int64_t next_row_ = 0;
  std::int64_t rows_max_ = 1;
  std::int64_t given_rows_ = 0;
  std::thread::id thread_;
  std::size_t allocated_before_bytes_ = 0;
};

}  // namespace

std::unique_ptr<BatchReader> Paced(std::unique_ptr<BatchReader> reader) {
  return std::make_unique<PacedReader>(std::move(reader));
}

}  // namespace forage::engine
