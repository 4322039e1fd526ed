#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "transfer/sync/apply/batch_spool.h"
#include "transfer/sync/apply/stored_rows.h"
#include "transfer/table/import_plan.h"

namespace forage {

SortSpace SortSpaceOf(const SpoolBudget& budget);

// Gives batches of the columns `from` the types of `to`, which has their names.
RowShaper ConverterBetween(const Schema& from, const Schema& to, const Settings& settings);

// 128 bits of a hash of each row. All of the batch's columns count.
std::vector<IndexKey> RowDigestsOf(const Schema& columns, const Batch& batch);

// A table whose rows can be found by their keys, removed and added to.
class IndexedTable {
 public:
  struct Layout {
    Schema source;                 // The source's columns, under the names that the table has.
    std::vector<std::size_t> key;  // Positions in those. With none, whole rows are matched.
    // If not empty, rows that have a value in this column are never found.
    std::string closing_column;
  };

  // The warehouse must outlive it.
  IndexedTable(Warehouse& warehouse, const SortSpace& space, Table table,
               std::unique_ptr<StoredRows> stored, Layout layout);

  const Settings& settings() const { return settings_; }
  const SortSpace& space() const { return space_; }
  const Table& table() const { return table_; }
  const Schema& columns() const { return columns_; }
  const Schema& source() const { return layout_.source; }
  // Where the table has each of the source's columns.
  const std::vector<std::size_t>& source_positions() const { return source_positions_; }
  bool has_key() const { return has_key_; }
  StoredRows& stored() const { return *stored_; }

  // Of a batch that starts with the source's columns. Safe from any thread.
  std::vector<IndexKey> KeysOf(const Batch& source_rows) const;

  // Runs `search`, which may use the next two methods and IsDeleted(). If the index turns out to be
  // damaged, it is built anew, and `search` starts again.
  void Search(const std::function<void()>& search);
  // The first call brings the index up to date.
  const FileIndex& index();
  // Appends the addresses of the live rows that have the key. Keys must rise.
  void Find(FileIndex::Cursor& cursor, IndexKey key, std::vector<std::uint64_t>& addresses) const {
    cursor.Find(key, key, [&](const IndexEntry& entry) {
      if (!stored_->IsDeleted(entry.value)) addresses.push_back(entry.value);
    });
  }

  // Call these once, in their order. The sink takes batches with the table's columns.
  Sink& OpenSink(Transaction& transaction, bool removes_all);
  void Stage(const RowsByFile& removed);

 private:
  FileId IdOf(const std::string& file_identity) const;
  // `rows` have the key's columns, and then the closing column if there is one.
  std::vector<IndexKey> StoredKeysOf(const Batch& rows) const;
  void AddEntries(const Batch& rows, std::uint64_t first_address, EntrySorter& sorter) const;

  const Settings& settings_;
  const SortSpace space_;
  const Table table_;
  const Schema columns_ = AllColumns(table_);
  const std::unique_ptr<StoredRows> stored_;
  Layout layout_;
  const bool has_key_ = !layout_.key.empty();
  const std::filesystem::path folder_;
  std::vector<std::size_t> source_positions_;
  Schema key_columns_;
  std::optional<RowShaper> key_converter_;
  std::vector<std::size_t> indexed_columns_;
  std::string key_identity_;
  std::optional<FileIndex> index_;

  std::mutex mutex_;  // Guards the numbers.
  std::map<std::string, std::size_t> written_numbers_;
  std::optional<EntrySorter> written_entries_;
};

}  // namespace forage
