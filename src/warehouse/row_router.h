#pragma once

#include <array>
#include <deque>
#include <functional>
#include <list>
#include <string>
#include <unordered_map>
#include <vector>

#include "types/stream.h"
#include "warehouse/row_buffer.h"

namespace forage {

// Encodes one thread's rows into a buffer for each partition, within a memory budget.
class RowRouter {
 public:
  // Gives the partition for a row's values of the dynamic partition columns.
  using FindPartition =
      std::function<StagedPartition*(const std::vector<ColumnView>& keys, std::int64_t row)>;

  // Some rows of a batch, from `begin` on. Each has its partition's buffer, and its end in `bytes`.
  struct EncodedRows {
    std::span<const ColumnView> columns;
    std::int64_t begin;
    std::span<RowBuffer* const> buffers;
    std::string_view bytes;
    std::span<const std::size_t> ends;
  };
  using TakeRows = std::function<void(const EncodedRows&)>;

  // For this thread's buffers, and for the rows that all threads have handed over.
  struct Budget {
    std::size_t own_bytes;
    std::size_t gathered_bytes;
  };

  // If there is a `take_rows`, it gets the rows, and the buffers stay empty.
  RowRouter(const StagingContext& context, GatheredRows& gathered,
            std::unique_ptr<RowEncoder> encoder, Schema dynamic_columns,
            FindPartition find_partition, TakeRows take_rows);

  void Route(const arrow::RecordBatch& batch, std::int64_t first_row, Budget budget);

  std::deque<RowBuffer>& buffers() { return buffers_; }

 private:
  struct KeyHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  // Most keys are short, and are found here with no call and one cache miss.
  struct RecentKey {
    std::array<std::uint64_t, 2> words = {};
    RowBuffer* buffer = nullptr;
  };
  static constexpr int kRecentKeyBits = 14;

  // Leaves `row` at the one that an Error is about.
  void FindBuffers(const std::vector<ColumnView>& keys, std::int64_t& row, std::int64_t end,
                   RowBuffer** buffers);
  // Sixteen bytes can be read at the key's start.
  RowBuffer* BufferFor(std::string_view key, const std::vector<ColumnView>& keys, std::int64_t row);
  RowBuffer* LookUp(std::string_view key, const std::vector<ColumnView>& keys, std::int64_t row);
  void AddInNewBlock(RowBuffer& buffer, std::string_view row);
  void HandOver(RowBuffer& buffer);
  void ShrinkTo(std::size_t held_bytes);

  const StagingContext& context_;
  const std::size_t full_bytes_;
  GatheredRows& gathered_;
  Budget budget_ = {};
  std::unique_ptr<RowEncoder> encoder_;
  Schema dynamic_columns_;
  FindPartition find_partition_;
  TakeRows take_rows_;
  std::deque<RowBuffer> buffers_;
  // Several keys share the default partition.
  std::unordered_map<StagedPartition*, RowBuffer*> by_partition_;
  std::unordered_map<std::string, RowBuffer*, KeyHash, std::equal_to<>> by_key_;
  std::vector<RecentKey> recent_keys_{1 << kRecentKeyBits};
  ByteBuffer packed_key_;
  ByteBuffer encoded_;
  std::vector<std::size_t> row_ends_;
  std::size_t held_bytes_ = 0;
};

// The routers of one write's threads, which share a memory budget.
class RowRouters {
 public:
  static constexpr std::size_t kPartitionsMax = 100'000;
  // Throws if the write, which has this many partitions, may have no more.
  static void CheckRoomForPartition(std::size_t count);

  RowRouters() = default;
  ~RowRouters();
  RowRouters(const RowRouters&) = delete;
  RowRouters& operator=(const RowRouters&) = delete;

  // Safe from any thread.
  std::unique_ptr<BatchWriter> NewWriter(const StagingContext& context,
                                         std::unique_ptr<RowEncoder> encoder,
                                         Schema dynamic_columns,
                                         RowRouter::FindPartition find_partition,
                                         RowRouter::TakeRows take_rows = {});

  // Hands each partition its last rows, and completes its files. Returns the rows of each.
  std::vector<std::int64_t> Finish(const std::vector<StagedPartition*>& partitions);

 private:
  RowRouter::Budget BudgetOfRouter(const StagingContext& context) const;
  void ReleaseShare();

  GatheredRows gathered_;
  std::mutex mutex_;
  std::list<RowRouter> routers_;
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace forage
