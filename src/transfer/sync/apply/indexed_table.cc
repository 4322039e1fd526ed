#include "transfer/sync/apply/indexed_table.h"

#include <arrow/record_batch.h>

#include "base/cancellation.h"
#include "base/private_folder.h"
#include "base/text.h"
#include "types/projection.h"
#include "types/row_digest.h"
#include "warehouse/key_index_folder.h"

namespace forage {
namespace {

constexpr std::size_t kSortShareOfBudget = 4;

// Whole numbers are their own keys, and keep their order, which makes the index small and quick to
// build. No number gives 0, which is NULL's.
template <typename Number>
std::vector<IndexKey> NumberKeys(const ColumnView& column, std::int64_t rows) {
  std::vector<IndexKey> keys(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    if (column.IsNull(row)) continue;
    keys[row] = static_cast<IndexKey>(Int128{column.Value<Number>(row)}) ^ IndexKey { 1 } << 127;
  }
  return keys;
}

}  // namespace

SortSpace SortSpaceOf(const SpoolBudget& budget) {
  return {budget.scratch_folder(), budget.bytes() / kSortShareOfBudget};
}

RowShaper ConverterBetween(const Schema& from, const Schema& to, const Settings& settings) {
  return {from, Table{.columns = to}, {}, settings};
}

std::vector<IndexKey> RowDigestsOf(const Schema& columns, const Batch& batch) {
  std::vector<IndexKey> keys;
  keys.reserve(batch->num_rows());
  for (const Digest& digest : DigestRows(ViewColumns(columns, *batch), batch->num_rows()))
    keys.push_back(KeyOf(digest.high, digest.low));
  return keys;
}

IndexedTable::IndexedTable(Warehouse& warehouse, const SortSpace& space, Table table,
                           std::unique_ptr<StoredRows> stored, Layout layout)
    : settings_(warehouse.settings()),
      space_(space),
      table_(std::move(table)),
      stored_(std::move(stored)),
      layout_(std::move(layout)),
      folder_(KeyIndexFolder(settings_, table_) / "rows") {
  const auto position_of = [&](const std::string& name) {
    if (const auto position = FindColumn(columns_, name)) return *position;
    throw MustReload("the copy lacks the column " + Quoted(name));
  };
  for (const Column& column : layout_.source) source_positions_.push_back(position_of(column.name));
  if (!has_key_) layout_.key = AllPositions(layout_.source.size());
  for (const std::size_t column : layout_.key)
    indexed_columns_.push_back(source_positions_[column]);
  key_columns_ = ColumnsAt(columns_, indexed_columns_);
  key_converter_.emplace(
      ConverterBetween(ColumnsAt(layout_.source, layout_.key), key_columns_, settings_));
  for (const std::size_t column : indexed_columns_)
    key_identity_ += stored_->ColumnIdentity(column) + '\n';
  if (!layout_.closing_column.empty())
    indexed_columns_.push_back(position_of(layout_.closing_column));
  MakePrivateFolder(folder_.parent_path().parent_path());
}

std::vector<IndexKey> IndexedTable::KeysOf(const Batch& source_rows) const {
  return StoredKeysOf(key_converter_->Shape(ColumnsAt(source_rows, layout_.key), 1));
}

std::vector<IndexKey> IndexedTable::StoredKeysOf(const Batch& rows) const {
  if (key_columns_.size() == 1) {
    const ColumnView column(key_columns_[0].type, *rows->column_data(0));
    if (column.kind() == TypeKind::kInt) return NumberKeys<std::int32_t>(column, rows->num_rows());
    if (column.kind() == TypeKind::kBigInt)
      return NumberKeys<std::int64_t>(column, rows->num_rows());
    if (column.kind() == TypeKind::kDecimal) return NumberKeys<Int128>(column, rows->num_rows());
  }
  return RowDigestsOf(key_columns_, rows);
}

FileId IndexedTable::IdOf(const std::string& file_identity) const {
  return FileIdOf(key_identity_ + file_identity);
}

void IndexedTable::AddEntries(const Batch& rows, std::uint64_t first_address,
                              EntrySorter& sorter) const {
  ThrowIfCancelled();
  const std::vector<IndexKey> keys = StoredKeysOf(rows);
  const bool may_be_closed = !layout_.closing_column.empty();
  const ColumnView last(columns_[indexed_columns_.back()].type, *rows->column_data().back());
  std::vector<IndexEntry> entries;
  entries.reserve(keys.size());
  for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
    if (!may_be_closed || last.IsNull(row)) entries.push_back({keys[row], first_address + row});
  }
  sorter.AddAll(entries);
}

const FileIndex& IndexedTable::index() {
  if (index_) return *index_;
  std::vector<FileId> files(stored_->FileCount());
  for (std::size_t file = 0; file < files.size(); ++file)
    files[file] = IdOf(stored_->FileIdentity(file));
  return index_.emplace(folder_, space_, std::move(files), [&](std::size_t file, EntrySorter& to) {
    std::uint64_t address = AddressOf(file, 0);
    stored_->ReadFile(file, indexed_columns_, [&](const Batch& rows) {
      AddEntries(rows, std::exchange(address, address + rows->num_rows()), to);
    });
  });
}

void IndexedTable::Search(const std::function<void()>& search) {
  try {
    search();
  } catch (const DamagedRun&) {
    index_.reset();
    stored_->ForgetIndex();
    RemoveKeyIndex(settings_, table_);
    search();
  }
}

Sink& IndexedTable::OpenSink(Transaction& transaction, bool removes_all) {
  index_.reset();
  written_entries_.emplace(space_);
  return stored_->OpenSink(
      transaction, removes_all,
      [this](const std::string& file, std::int64_t first_position, const arrow::RecordBatch& rows) {
        std::unique_lock lock(mutex_);
        const std::size_t number =
            written_numbers_.try_emplace(file, written_numbers_.size()).first->second;
        lock.unlock();
        AddEntries(ColumnsAt(rows.Slice(0), indexed_columns_), AddressOf(number, first_position),
                   *written_entries_);
      });
}

void IndexedTable::Stage(const RowsByFile& removed) {
  stored_->Stage(removed);
  std::vector<FileId> files(written_numbers_.size());
  for (const auto& [file, number] : written_numbers_) files[number] = IdOf(file);
  // If the commit fails, these files never become live, and their run is dropped.
  if (!files.empty()) FileIndex::AddRun(folder_, files, written_entries_.value());
  written_entries_.reset();
}

}  // namespace forage
