#include "compat/sqoop/folder/part_sink.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "base/text.h"
#include "types/value_parse.h"

namespace forage {
namespace {

constexpr std::int64_t kHeldBatchesMaxBytes = 64 << 20;

}  // namespace

PartSink::PartSink(Schema schema, Splitting splitting, RowEncoder& encoder, PartFiles& parts)
    : schema_(std::move(schema)),
      splitting_(std::move(splitting)),
      encoder_(encoder),
      parts_(parts) {
  if (!splitting_.column || !HasSplitKeys(schema_[*splitting_.column].type)) {
    Begin(false);
    return;
  }
  const HiveType& type = schema_[*splitting_.column].type;
  if (type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp)
    splitting_.width_max *= 1000;
  ColumnBuilder bounds(type);
  for (const std::string& text : splitting_.bounds) AppendParsed(text, bounds);
  if (bounds.size() != 2) return;
  Widen(ColumnView(type, *bounds.Finish()), 2);
  Begin(true);
}

std::unique_ptr<BatchWriter> PartSink::NewWriter() {
  return std::make_unique<CallbackWriter>(
      [this](const Batch& batch, std::int64_t first_row) { Take(batch, first_row); });
}

void PartSink::Take(const Batch& batch, std::int64_t first_row) {
  if (part_count_ > 0) return Encode(batch, first_row);
  const std::size_t column = *splitting_.column;
  Widen(ColumnView(schema_[column].type, *batch->column_data()[column]), batch->num_rows());
  held_.push_back({batch, first_row});
  held_bytes_ += arrow::util::TotalBufferSize(*batch);
  if (held_bytes_ > kHeldBatchesMaxBytes) Begin(false);
}

void PartSink::Widen(const ColumnView& keys, std::int64_t rows) {
  for (std::int64_t row = 0; row < rows; ++row) {
    if (keys.IsNull(row)) continue;
    const Int128 key = SplitKey(keys, row);
    min_ = std::min(min_.value_or(key), key);
    max_ = std::max(max_.value_or(key), key);
  }
}

void PartSink::Begin(bool knows_bounds) {
  if (knows_bounds)
    ranges_.emplace(min_.value_or(0), max_.value_or(0), splitting_.count, splitting_.width_max);
  part_count_ = ranges_ ? ranges_->size() : std::min(splitting_.count, kSplitsMax);
  parts_.MakeParts(part_count_);
  for (const auto& [batch, first_row] : std::exchange(held_, {})) Encode(batch, first_row);
}

void PartSink::Encode(const Batch& batch, std::int64_t first_row) {
  const std::vector<ColumnView> columns = ViewColumns(schema_, *batch);
  const ColumnView* keys = ranges_ ? &columns[*splitting_.column] : nullptr;
  const std::int64_t rows = batch->num_rows();
  std::size_t part = batches_dealt_++ % part_count_;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (keys != nullptr)
      part = keys->IsNull(row) ? part_count_ - 1 : ranges_->RangeOf(SplitKey(*keys, row));
    ByteBuffer& block = parts_.BlockFor(part);
    try {
      encoder_.Encode(columns, row, block);
    } catch (const Error& error) {
      error.ThrowAt(RowPlace(first_row + row));
    }
  }
}

void PartSink::Finish() {
  if (part_count_ == 0) Begin(true);
}

}  // namespace forage
