#include "transfer/merge/values_by_key.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>

#include "formats/write/packed_rows.h"
#include "types/projection.h"

namespace forage {

void ValuesByKey::Add(const std::vector<Digest>& keys, const Batch& values) {
  const std::vector<ColumnView> columns = ViewColumns(columns_, *values);
  ByteBuffer packed;
  std::vector<Entry> entries;
  entries.reserve(keys.size());
  for (std::int64_t row = 0; row < values->num_rows(); ++row) {
    const std::size_t start = packed.size();
    for (const ColumnView& column : columns) PackValue(column, row, packed);
    entries.push_back({keys[row], start, static_cast<std::uint32_t>(packed.size() - start), 0});
  }
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries) entry.offset += rows_file_.size();
  index_file_.Append(entries);
  rows_file_.Append(packed.view());
}

void ValuesByKey::Seal() {
  rows_ = rows_file_.Map();
  index_ = index_file_.Map();
  std::ranges::sort(index_, {}, &Entry::key);
}

bool ValuesByKey::HasRepeatedKey() const {
  return std::ranges::adjacent_find(index_, {}, &Entry::key) != index_.end();
}

Batch ValuesByKey::Find(const std::vector<Digest>& keys) {
  BatchBuilder found(columns_);
  for (const Digest& key : keys) {
    const auto entries = std::ranges::equal_range(index_, key, {}, &Entry::key);
    if (entries.empty()) {
      for (ColumnBuilder& column : found.columns()) column.AppendNull();
      continue;
    }
    const Entry& entry = entries[std::atomic_ref(entries[0].times_given)++ % entries.size()];
    UnpackRows({rows_.data() + entry.offset, entry.size}, found);
  }
  return found.Finish(std::ssize(keys));
}

Batch ValuesByKey::FillNulls(const Batch& batch, const std::vector<std::size_t>& positions,
                             const std::vector<Digest>& keys) {
  const Batch own_values = ColumnsAt(batch, positions);
  const Batch found_values = Find(keys);
  const std::vector<ColumnView> own = ViewColumns(columns_, *own_values);
  const std::vector<ColumnView> found = ViewColumns(columns_, *found_values);
  ByteBuffer packed;
  for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
    for (std::size_t i = 0; i < own.size(); ++i)
      PackValue(own[i].IsNull(row) ? found[i] : own[i], row, packed);
  }
  BatchBuilder builder(columns_);
  const Batch filled = builder.Finish(UnpackRows(packed.view(), builder));
  arrow::ArrayDataVector columns = batch->column_data();
  for (std::size_t i = 0; i < positions.size(); ++i) columns[positions[i]] = filled->column_data(i);
  return arrow::RecordBatch::Make(batch->schema(), batch->num_rows(), std::move(columns));
}

}  // namespace forage
