#include "transfer/sync/copy_patch.h"

#include <arrow/array/builder_base.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "transfer/sync/logged_tables.h"
#include "types/arrow_form.h"
#include "types/row_filter.h"

namespace forage {
namespace {

constexpr std::size_t kPatchBytesMax = 64 << 20;
constexpr std::size_t kPatchEntryBytes = 96;

TransientError SpoiledPatch(const std::string& what) {
  return TransientError({.cause = what + " while its snapshot was being opened",
                         .fix = "try again when the table is less busy"});
}

}  // namespace

CopyPatch::CopyPatch(const LoggedTable& table) : columns_(table.columns) {
  if (!table.key.empty()) key_ = IdentifyingColumns(table);
}

void CopyPatch::Add(const RowChanges& changes) {
  if (key_.empty()) throw SpoiledPatch("the table, which has no key, was written to");
  bytes_ += arrow::util::TotalBufferSize(*changes.rows) +
            changes.kinds.size() * (kPatchEntryBytes + columns_.size() * sizeof(Cell));
  if (bytes_ > kPatchBytesMax) throw SpoiledPatch("too many rows were changed");

  batches_.push_back(changes.rows);
  const std::vector<Digest> keys = DigestColumns(columns_, key_, changes.rows);
  for (std::int32_t row = 0; row < std::ssize(keys); ++row) {
    if (changes.kinds[row] == RowKind::kDelete) {
      rows_[keys[row]].clear();
    } else if (changes.kinds[row] != RowKind::kUpdateBefore) {
      AddNewRow(changes, keys, row);
    }
  }
}

void CopyPatch::AddNewRow(const RowChanges& changes, const std::vector<Digest>& keys,
                          std::int32_t row) {
  const auto is_absent = [&](std::size_t column) { return IsAbsent(changes, column, row); };
  const bool is_update = changes.kinds[row] == RowKind::kUpdateAfter;
  const bool keeps_key =
      is_update && (std::ranges::all_of(key_, is_absent) ||
                    (keys[row] == keys[row - 1] && std::ranges::none_of(key_, is_absent)));
  if (is_update && !keeps_key) rows_[keys[row - 1]].clear();

  std::vector<Cell>& cells = rows_[keys[keeps_key ? row - 1 : row]];
  cells.resize(columns_.size());
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (!is_absent(column)) {
      cells[column] = {static_cast<std::int32_t>(batches_.size() - 1), row};
    } else if (!keeps_key) {  // The snapshot may have the rest under either key, or not at all.
      throw SpoiledPatch("a row was logged in part under a new key");
    }
  }
}

Batch CopyPatch::Untouched(const Batch& rows) {
  if (rows_.empty()) return rows;
  const std::vector<Digest> keys = DigestColumns(columns_, key_, rows);
  RowMask is_untouched(keys.size(), 1);
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const auto found = rows_.find(keys[row]);
    if (found == rows_.end()) continue;
    is_untouched[row] = 0;
    const std::lock_guard lock(mutex_);
    std::vector<Cell>& cells = found->second;
    if (std::ranges::all_of(cells, [](const Cell& cell) { return cell.batch >= 0; })) continue;
    RowMask is_this(keys.size());
    is_this[row] = 1;
    batches_.push_back(KeepRows(rows, is_this));
    for (Cell& cell : cells) {
      if (cell.batch < 0) cell = {static_cast<std::int32_t>(batches_.size() - 1), 0};
    }
  }
  return KeepRows(rows, is_untouched);
}

Batch CopyPatch::Touched() const {
  const std::int64_t count =
      std::ranges::count_if(rows_, [](const auto& entry) { return !entry.second.empty(); });
  if (count == 0) return nullptr;
  arrow::ArrayVector arrays;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const auto builder = Unwrap(arrow::MakeBuilder(ArrowTypeOf(columns_[column].type)));
    for (const auto& [key, cells] : rows_) {
      if (cells.empty()) continue;
      const auto [batch, row] = cells[column];
      if (batch < 0) throw SpoiledPatch("a row that the snapshot lacks was logged in part");
      Check(builder->AppendArraySlice(*batches_[batch]->column_data(static_cast<int>(column)), row,
                                      1));
    }
    arrays.push_back(Unwrap(builder->Finish()));
  }
  return arrow::RecordBatch::Make(ArrowSchemaOf(columns_), count, std::move(arrays));
}

}  // namespace forage
