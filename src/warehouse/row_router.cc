#include "warehouse/row_router.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/table.h"
#include "formats/write/packed_rows.h"
#include "types/value_format.h"

namespace forage {
namespace {

std::string PartitionValueText(const ColumnView& column, std::int64_t row) {
  if (column.IsNull(row)) return std::string(kDefaultPartitionValue);
  std::string text = ScalarText(column, row);
  if (column.kind() == TypeKind::kDecimal && column.type().scale > 0) {  // As Hive names it.
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return text.empty() ? std::string(kDefaultPartitionValue) : text;
}

}  // namespace

RowRouter::RowRouter(const StagingContext& context, std::unique_ptr<RowEncoder> encoder,
                     Schema dynamic_columns, FindPartition find_partition)
    : context_(context),
      encoder_(std::move(encoder)),
      dynamic_columns_(std::move(dynamic_columns)),
      find_partition_(std::move(find_partition)) {}

void RowRouter::Route(const arrow::RecordBatch& batch, std::int64_t first_row,
                      std::size_t budget_bytes) {
  const std::vector<ColumnView> columns = ViewColumns(context_.columns, batch);
  const std::vector<ColumnView> keys = ViewColumns(dynamic_columns_, batch, columns.size());
  const std::size_t full_bytes = StagedPartition::FullBufferBytes(context_);
  for (std::int64_t row = 0, rows = batch.num_rows(); row < rows; ++row) {
    Buffer* buffer = nullptr;
    try {
      buffer = &BufferFor(keys, row);
      held_bytes_ -= buffer->bytes.capacity();
      encoder_->Encode(columns, row, buffer->bytes);
      held_bytes_ += buffer->bytes.capacity();
    } catch (const Error& error) {
      throw error.At("row " + WithThousands(first_row + row));
    }
    ++buffer->rows;
    if (buffer->bytes.size() >= full_bytes) {
      buffer->partition->Add(buffer->bytes.view());
      buffer->bytes.Truncate(0);
    }
    if (held_bytes_ > budget_bytes) ShrinkTo(budget_bytes / 8 * 7);
  }
}

RowRouter::Buffer& RowRouter::BufferFor(const std::vector<ColumnView>& keys, std::int64_t row) {
  std::string_view key = "";
  if (keys.size() == 1 && keys[0].type().IsText()) {
    if (!keys[0].IsNull(row)) key = keys[0].Bytes(row);
  } else if (!keys.empty()) {
    packed_key_.Truncate(0);
    for (const ColumnView& column : keys) PackValue(column, row, packed_key_);
    key = packed_key_.view();
  }
  if (last_key_ == nullptr || last_key_->first != key) {
    const auto known = by_key_.find(key);
    if (known == by_key_.end()) return AddKey(key, keys, row);
    last_key_ = &*known;
  }
  return *last_key_->second;
}

RowRouter::Buffer& RowRouter::AddKey(std::string_view key, const std::vector<ColumnView>& keys,
                                     std::int64_t row) {
  std::vector<std::string> values;
  values.reserve(keys.size());
  for (const ColumnView& column : keys) values.push_back(PartitionValueText(column, row));
  StagedPartition* partition = find_partition_(std::move(values));
  Buffer*& buffer = by_partition_[partition];
  if (buffer == nullptr) buffer = &buffers_.emplace_back(partition);
  last_key_ = &*by_key_.emplace(key, buffer).first;
  return *buffer;
}

// The largest go first, which gives the fewest and largest writes.
void RowRouter::ShrinkTo(std::size_t held_bytes) {
  std::vector<Buffer*> by_size;
  for (Buffer& buffer : buffers_) {
    if (buffer.bytes.capacity() > 0) by_size.push_back(&buffer);
  }
  std::ranges::sort(by_size, std::greater(),
                    [](const Buffer* buffer) { return buffer->bytes.size(); });
  // An emptied buffer costs no write to give up, so those go before all.
  std::ranges::stable_partition(by_size, [](const Buffer* buffer) {
    return buffer->bytes.size() < buffer->bytes.capacity() / 8;
  });
  for (Buffer* buffer : by_size) {
    if (held_bytes_ <= held_bytes) return;
    if (buffer->bytes.size() > 0) buffer->partition->Add(buffer->bytes.view());
    held_bytes_ -= buffer->bytes.capacity();
    buffer->bytes = {};
  }
}

}  // namespace forage
