#include "warehouse/row_router.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "formats/write/packed_rows.h"

namespace forage {
namespace {

// Read from 16 - n on, it keeps the first n of 16 bytes.
constexpr auto kKeyMasks = [] {
  std::array<std::uint8_t, 32> masks{};
  std::fill_n(masks.begin(), 16, 0xFF);
  return masks;
}();

// Rows of this size are handed over at once, with no copy left behind.
constexpr std::size_t kLargeRowsBytes = 4 << 20;

// The writes of this process that have routers, among which the memory is divided.
std::atomic<std::size_t> routed_writes = 0;

}  // namespace

RowRouter::RowRouter(const StagingContext& context, GatheredRows& gathered,
                     std::unique_ptr<RowEncoder> encoder, Schema dynamic_columns,
                     FindPartition find_partition, TakeRows take_rows)
    : context_(context),
      full_bytes_(StagedPartition::FullBufferBytes(context)),
      gathered_(gathered),
      encoder_(std::move(encoder)),
      dynamic_columns_(std::move(dynamic_columns)),
      find_partition_(std::move(find_partition)),
      take_rows_(std::move(take_rows)) {}

void RowRouter::Route(const arrow::RecordBatch& batch, std::int64_t first_row, Budget budget) {
  budget_ = budget;
  constexpr std::int64_t kRowsInCache = 256;
  constexpr std::size_t kPrefetchRows = 8;
  const std::vector<ColumnView> columns = ViewColumns(context_.columns, batch);
  const std::vector<ColumnView> keys = ViewColumns(dynamic_columns_, batch, columns.size());
  const auto at_row = [&](const Error& error, std::int64_t row) {
    return error.At("row " + WithThousands(first_row + row));
  };
  std::array<RowBuffer*, kRowsInCache> targets;
  for (std::int64_t begin = 0, rows = batch.num_rows(); begin < rows; begin += kRowsInCache) {
    const std::int64_t end = std::min(begin + kRowsInCache, rows);
    std::int64_t row = begin;
    try {
      FindBuffers(keys, row, end, targets.data());
    } catch (const Error& error) {
      throw at_row(error, row);
    }
    encoded_.Truncate(0);
    row_ends_.clear();
    try {
      encoder_->EncodeRows(columns, begin, end, encoded_, row_ends_);
    } catch (const Error& error) {
      throw at_row(error, begin + std::ssize(row_ends_));
    }
    if (take_rows_) {
      take_rows_({columns, begin, targets, encoded_.view(), row_ends_});
      if (encoded_.size() >= kLargeRowsBytes) encoded_ = {};
      continue;
    }
    const char* const bytes = encoded_.data();
    const std::span<const std::size_t> ends = row_ends_;
    for (std::size_t i = 0, start = 0; i < ends.size(); start = ends[i++]) {
      if (i + kPrefetchRows < ends.size()) targets[i + kPrefetchRows]->Prefetch();
      const std::string_view encoded(bytes + start, ends[i] - start);
      if (targets[i]->HasRoom(encoded.size())) [[likely]] {
        targets[i]->Add(encoded);
      } else {
        AddInNewBlock(*targets[i], encoded);
      }
    }
    if (encoded_.size() >= kLargeRowsBytes) {
      encoded_ = {};
      for (RowBuffer* target : std::span(targets).first(end - begin)) {
        if (target->held_bytes() >= kLargeRowsBytes) HandOver(*target);
      }
    }
    if (held_bytes_ > budget.own_bytes) ShrinkTo(budget.own_bytes / 4 * 3);
  }
}

void RowRouter::AddInNewBlock(RowBuffer& buffer, std::string_view row) {
  const bool is_columnar = context_.IsColumnar();
  const bool is_full =
      buffer.held_bytes() >= (is_columnar ? RowBuffer::kBlockMaxBytes : full_bytes_);
  if (is_full) HandOver(buffer);
  held_bytes_ -= buffer.held_bytes();
  // A buffer that has filled will again, and one block of text is written with no joining.
  const std::size_t next_bytes =
      is_columnar ? RowBuffer::kBlockMaxBytes : std::min(full_bytes_, budget_.own_bytes / 2);
  buffer.StartBlock(std::max(row.size(), is_full ? next_bytes : 0));
  buffer.Add(row);
  held_bytes_ += buffer.held_bytes();
}

void RowRouter::HandOver(RowBuffer& buffer) {
  held_bytes_ -= buffer.held_bytes();
  gathered_.Add(buffer.partition(), buffer.TakeBlocks(), full_bytes_, budget_.gathered_bytes);
}

void RowRouter::FindBuffers(const std::vector<ColumnView>& keys, std::int64_t& row,
                            std::int64_t end, RowBuffer** buffers) {
  constexpr std::size_t kReadBytes = sizeof(RecentKey::words);
  const bool is_one_text = keys.size() == 1 && keys[0].type().IsText();
  const char* const text_end = is_one_text ? keys[0].Bytes(end - 1).end() : nullptr;
  for (; row < end; ++row) {
    std::string_view key = is_one_text && !keys[0].IsNull(row) ? keys[0].Bytes(row) : "";
    if (key.empty() || std::cmp_less(text_end - key.begin(), kReadBytes)) {
      packed_key_.Truncate(0);
      packed_key_.Append(key);
      if (!is_one_text) {
        for (const ColumnView& column : keys) PackValue(column, row, packed_key_);
      }
      packed_key_.Room(kReadBytes);
      key = packed_key_.view();
    }
    *buffers++ = BufferFor(key, keys, row);
  }
}

inline RowBuffer* RowRouter::BufferFor(std::string_view key, const std::vector<ColumnView>& keys,
                                       std::int64_t row) {
  if (key.size() >= sizeof(RecentKey::words)) return LookUp(key, keys, row);
  const auto word = [&](std::size_t at) {
    return LoadUnaligned<std::uint64_t>(key.data() + at) &
           LoadUnaligned<std::uint64_t>(kKeyMasks.data() + 16 - key.size() + at);
  };
  // The bytes, then zeros, and last the length.
  const std::array<std::uint64_t, 2> words = {word(0), word(8) | std::uint64_t{key.size()} << 56};
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  RecentKey& recent =
      recent_keys_[(words[0] + words[1] * kMixer) * kMixer >> (64 - kRecentKeyBits)];
  if (recent.buffer == nullptr || recent.words[0] != words[0] || recent.words[1] != words[1]) {
    recent = {words, LookUp(key, keys, row)};
  }
  return recent.buffer;
}

RowBuffer* RowRouter::LookUp(std::string_view key, const std::vector<ColumnView>& keys,
                             std::int64_t row) {
  if (const auto known = by_key_.find(key); known != by_key_.end()) return known->second;
  StagedPartition* partition = find_partition_(keys, row);
  RowBuffer*& buffer = by_partition_[partition];
  if (buffer == nullptr) buffer = &buffers_.emplace_back(partition);
  by_key_.emplace(key, buffer);
  return buffer;
}

// The largest go first, which gives the fewest and largest writes.
void RowRouter::ShrinkTo(std::size_t held_bytes) {
  std::vector<RowBuffer*> by_size;
  for (RowBuffer& buffer : buffers_) {
    if (buffer.held_bytes() > 0) by_size.push_back(&buffer);
  }
  std::ranges::sort(by_size, std::greater(), &RowBuffer::held_bytes);
  for (RowBuffer* buffer : by_size) {
    if (held_bytes_ <= held_bytes) return;
    HandOver(*buffer);
  }
}

RowRouters::~RowRouters() { ReleaseShare(); }

void RowRouters::ReleaseShare() {
  if (count_.exchange(0) > 0) --routed_writes;
}

RowRouter::Budget RowRouters::BudgetOfRouter(const StagingContext& context) const {
  // With less, a thread would hand over a few rows at a time.
  constexpr std::size_t kOwnMinBytes = 1 << 20;
  const std::size_t bytes = context.memory.waiting_bytes / std::max<std::size_t>(routed_writes, 1);
  // A row group gains from being gathered. A buffer of text is best written as it is.
  const std::size_t gathered_bytes = bytes / 4 * (context.IsColumnar() ? 3 : 1);
  return {std::max((bytes - gathered_bytes) / std::max<std::size_t>(count_, 1), kOwnMinBytes),
          gathered_bytes};
}

void RowRouters::CheckRoomForPartition(std::size_t count) {
  if (count < kPartitionsMax) return;
  throw Error({.cause = "one write may fill at most " + Counted(kPartitionsMax, "partition"),
               .fix = "partition by something coarser, such as the day of a time"});
}

std::unique_ptr<BatchWriter> RowRouters::NewWriter(const StagingContext& context,
                                                   std::unique_ptr<RowEncoder> encoder,
                                                   Schema dynamic_columns,
                                                   RowRouter::FindPartition find_partition,
                                                   RowRouter::TakeRows take_rows) {
  const std::lock_guard lock(mutex_);
  if (count_++ == 0) ++routed_writes;
  RowRouter& router =
      routers_.emplace_back(context, gathered_, std::move(encoder), std::move(dynamic_columns),
                            std::move(find_partition), std::move(take_rows));
  return std::make_unique<CallbackWriter>(
      [this, &context, &router](const Batch& batch, std::int64_t first_row) {
        router.Route(*batch, first_row, BudgetOfRouter(context));
      });
}

std::vector<std::int64_t> RowRouters::Finish(const std::vector<StagedPartition*>& partitions) {
  std::map<StagedPartition*, std::vector<RowBuffer*>> buffers;
  for (StagedPartition* partition : partitions) buffers.try_emplace(partition);
  for (RowRouter& router : routers_) {
    for (RowBuffer& buffer : router.buffers()) buffers[buffer.partition()].push_back(&buffer);
  }
  std::vector<std::int64_t> rows(partitions.size());
  ParallelFor(partitions.size(), CoreCount(), [&](std::size_t i) {
    RowBlocks last_blocks = gathered_.Take(partitions[i]);
    for (RowBuffer* buffer : buffers.at(partitions[i])) {
      rows[i] += buffer->row_count();
      std::ranges::move(buffer->TakeBlocks(), std::back_inserter(last_blocks));
    }
    partitions[i]->Finish(std::move(last_blocks));
  });
  ReleaseShare();
  return rows;
}

}  // namespace forage
