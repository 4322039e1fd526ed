#include "warehouse/row_router.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "catalog/table.h"
#include "formats/write/packed_rows.h"
#include "types/value_format.h"

namespace forage {
namespace {

std::string PartitionValueText(const ColumnView& column, std::int64_t row) {
  if (column.IsNull(row)) return std::string(kDefaultPartitionValue);
  std::string text = ScalarText(column, row);
  if (column.kind() == TypeKind::kDecimal) text = WithoutTrailingZeros(text);  // As Hive names it.
  return text.empty() ? std::string(kDefaultPartitionValue) : text;
}

}  // namespace

void RowBuffer::StartBlock() {
  // Blocks grow with the buffer, so that little of it stands empty.
  const std::size_t size = std::clamp<std::size_t>(std::bit_floor(held_bytes() / 2), 512, 64 << 10);
  full_bytes_ += last_.capacity();
  if (last_.size() > 0) full_.push_back(std::move(last_));
  last_.Room(size);
}

void RowBuffer::ListBlocks(RowBlocks& blocks) const {
  for (const ByteBuffer& block : full_) blocks.push_back(block.view());
  if (last_.size() > 0) blocks.push_back(last_.view());
}

void RowBuffer::Flush() {
  RowBlocks blocks;
  ListBlocks(blocks);
  partition_->Add(blocks);
  Clear();
}

void RowBuffer::Clear() {
  full_.clear();
  last_ = {};
  full_bytes_ = 0;
}

RowRouter::RowRouter(const StagingContext& context, std::unique_ptr<RowEncoder> encoder,
                     Schema dynamic_columns, FindPartition find_partition)
    : context_(context),
      encoder_(std::move(encoder)),
      dynamic_columns_(std::move(dynamic_columns)),
      find_partition_(std::move(find_partition)) {}

void RowRouter::Route(const arrow::RecordBatch& batch, std::int64_t first_row,
                      std::size_t budget_bytes) {
  constexpr std::int64_t kPrefetchRows = 8;
  const std::vector<ColumnView> columns = ViewColumns(context_.columns, batch);
  const std::vector<ColumnView> keys = ViewColumns(dynamic_columns_, batch, columns.size());
  const std::size_t full_bytes = StagedPartition::FullBufferBytes(context_);
  const std::int64_t rows = batch.num_rows();
  const auto at_row = [&](std::int64_t row, const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      throw error.At("row " + WithThousands(first_row + row));
    }
  };

  std::vector<RowBuffer*> targets(rows);
  for (std::int64_t row = 0; row < rows; ++row)
    at_row(row, [&] { targets[row] = BufferFor(keys, row); });
  for (std::int64_t row = 0; row < rows; ++row) {
    if (row + kPrefetchRows < rows) targets[row + kPrefetchRows]->Prefetch();
    RowBuffer& buffer = *targets[row];
    held_bytes_ -= buffer.held_bytes();
    at_row(row, [&] { encoder_->Encode(columns, row, buffer.BlockForRow()); });
    if (buffer.held_bytes() >= full_bytes) buffer.Flush();
    held_bytes_ += buffer.held_bytes();
    if (held_bytes_ > budget_bytes) ShrinkTo(budget_bytes / 8 * 7);
  }
}

RowBuffer* RowRouter::BufferFor(const std::vector<ColumnView>& keys, std::int64_t row) {
  std::string_view key = "";
  if (keys.size() == 1 && keys[0].type().IsText()) {
    if (!keys[0].IsNull(row)) key = keys[0].Bytes(row);
  } else if (!keys.empty()) {
    packed_key_.Truncate(0);
    for (const ColumnView& column : keys) PackValue(column, row, packed_key_);
    key = packed_key_.view();
  }
  if (key.size() >= sizeof(RecentKey::words)) return LookUp(key, keys, row);

  // The length, then the bytes, shifted through two words.
  std::array<std::uint64_t, 2> words = {key.size(), 0};
  for (const char byte : key) {
    words = {words[0] << 8 | static_cast<std::uint8_t>(byte), words[1] << 8 | words[0] >> 56};
  }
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
  std::vector<std::string> values;
  values.reserve(keys.size());
  for (const ColumnView& column : keys) values.push_back(PartitionValueText(column, row));
  StagedPartition* partition = find_partition_(std::move(values));
  RowBuffer*& buffer = by_partition_[partition];
  if (buffer == nullptr) buffer = &buffers_.emplace_back(partition);
  by_key_.emplace(key, buffer);
  return buffer;
}

// The largest go first, which gives the fewest and largest writes.
void RowRouter::ShrinkTo(std::size_t held_bytes) {
  std::vector<RowBuffer*> by_size;
  by_size.reserve(buffers_.size());
  for (RowBuffer& buffer : buffers_) by_size.push_back(&buffer);
  std::ranges::sort(by_size, std::greater(), &RowBuffer::held_bytes);
  for (RowBuffer* buffer : by_size) {
    if (held_bytes_ <= held_bytes) return;
    held_bytes_ -= buffer->held_bytes();
    buffer->Flush();
  }
}

}  // namespace forage
