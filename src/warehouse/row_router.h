#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "types/stream.h"
#include "warehouse/staged_partition.h"

namespace forage {

// Encodes one thread's rows into a buffer for each partition, within a memory budget.
class RowRouter {
 public:
  struct Buffer {
    StagedPartition* partition = nullptr;
    ByteBuffer bytes;
    std::int64_t rows = 0;  // Ever, not only now.
  };

  // Gives the partition for values of the dynamic partition columns.
  using FindPartition = std::function<StagedPartition*(std::vector<std::string> values)>;

  RowRouter(const StagingContext& context, std::unique_ptr<RowEncoder> encoder,
            Schema dynamic_columns, FindPartition find_partition);

  void Route(const arrow::RecordBatch& batch, std::int64_t first_row, std::size_t budget_bytes);

  std::deque<Buffer>& buffers() { return buffers_; }

 private:
  struct KeyHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  Buffer& BufferFor(const std::vector<ColumnView>& keys, std::int64_t row);
  Buffer& AddKey(std::string_view key, const std::vector<ColumnView>& keys, std::int64_t row);
  void ShrinkTo(std::size_t held_bytes);

  const StagingContext& context_;
  std::unique_ptr<RowEncoder> encoder_;
  Schema dynamic_columns_;
  FindPartition find_partition_;
  std::deque<Buffer> buffers_;
  // Several keys share the default partition.
  std::unordered_map<StagedPartition*, Buffer*> by_partition_;
  std::unordered_map<std::string, Buffer*, KeyHash, std::equal_to<>> by_key_;
  const std::pair<const std::string, Buffer*>* last_key_ = nullptr;
  ByteBuffer packed_key_;
  std::size_t held_bytes_ = 0;
};

}  // namespace forage
