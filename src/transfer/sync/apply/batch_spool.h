#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/scratch_array.h"
#include "types/stream.h"

namespace forage {

// The memory that the waiting rows of all tables share. Safe from any thread.
class SpoolBudget {
 public:
  static constexpr std::size_t kDefaultBytes = 128 << 20;

  explicit SpoolBudget(std::filesystem::path scratch_folder, std::size_t bytes = kDefaultBytes)
      : scratch_folder_(std::move(scratch_folder)), bytes_(bytes) {}

  const std::filesystem::path& scratch_folder() const { return scratch_folder_; }
  std::size_t bytes() const { return bytes_; }

 private:
  friend class BatchSpool;

  const std::filesystem::path scratch_folder_;
  const std::size_t bytes_;
  std::mutex mutex_;  // Guards the rest, and appends to the file.
  std::size_t used_bytes_ = 0;
  // Spools share a file, so that hundreds of tables do not need hundreds of descriptors.
  std::weak_ptr<UnnamedFile> file_;
};

// A list of batches. Those that exceed the budget wait in a scratch file.
class BatchSpool {
 public:
  // The budget must outlive it.
  explicit BatchSpool(SpoolBudget& budget) : budget_(budget) {}
  ~BatchSpool();
  BatchSpool(const BatchSpool&) = delete;
  BatchSpool& operator=(const BatchSpool&) = delete;

  // Safe from any thread.
  void Add(const Batch& batch);

  // These are safe from any thread once nothing more is added.
  std::size_t size() const { return items_.size(); }
  std::int64_t rows() const { return rows_; }
  // The number of rows before the batch.
  std::int64_t FirstRowOf(std::size_t index) const { return items_[index].first_row; }
  Batch At(std::size_t index) const;

 private:
  struct Item {
    Batch batch;  // Null if it lies in the file.
    std::shared_ptr<arrow::Schema> schema;
    std::shared_ptr<UnnamedFile> file;
    std::size_t offset = 0;
    std::size_t size_bytes = 0;
    std::int64_t first_row = 0;
  };

  SpoolBudget& budget_;
  std::vector<Item> items_;
  std::int64_t rows_ = 0;
};

}  // namespace forage
