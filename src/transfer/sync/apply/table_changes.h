#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "connectors/interface/row_changes.h"
#include "transfer/sync/apply/batch_spool.h"
#include "warehouse/warehouse.h"

// Puts a table's logged changes into its copy, and into its tables of history and of changes.
namespace forage {

struct ChangeTarget {
  Schema columns;  // The source's, as its batches have them.
  // The columns that identify a row, with a shard's name. With none, whole rows are matched.
  std::vector<std::string> key;
  bool keeps_history = false;
  bool keeps_changes = false;
};

TableName HistoryTableOf(const TableName& table);
TableName ChangesTableOf(const TableName& table);
// The tables that are kept beside the copy. The first Stage() creates them, in the copy's format.
std::vector<TableName> KeptTablesOf(const TableName& table, const ChangeTarget& target);

struct AppliedChanges {
  // As the source made them.
  std::int64_t inserts = 0;
  std::int64_t updates = 0;
  std::int64_t deletes = 0;
  // What they come to in the copy. A truncation's rows are not counted.
  std::int64_t written_rows = 0;
  std::int64_t removed_rows = 0;
  // If not empty, a change cannot be placed, and no row was staged. It says why the table must be
  // reloaded: "the copy lacks a row that the source has deleted".
  std::string reload_reason;
};

// One table's changes for one commit, in one definition. Use it from one thread at a time.
class TableChanges {
 public:
  // The warehouse and the budget must outlive it.
  TableChanges(Warehouse& warehouse, SpoolBudget& budget, ChangeTarget target);
  ~TableChanges();

  // A batch must not end between the two rows of an update.
  void Add(const RowChanges& changes);
  void Truncate(std::int64_t commit_micros, const std::string& position);
  bool IsEmpty() const;

  // The transaction holds `table` and KeptTablesOf() it. `table` is the copy with the definition
  // that it will have after the commit, under which its files must be readable. The caller records
  // a new definition, and does so first if the table is Iceberg's. The kept tables follow the
  // target's columns, even with no changes; `renames` goes from old to new names, in lower case.
  // After a failed commit, it may be called again with another transaction. It throws MustReload
  // for a value that the copy cannot store, and the transaction must then be given up.
  AppliedChanges Stage(Transaction& transaction, const Table& table,
                       const std::map<std::string, std::string>& renames = {}) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

// What the kept tables need of a first copy or a reload. It does nothing if none are kept.
class CopiedRows {
 public:
  // The warehouse and the budget must outlive it.
  CopiedRows(Warehouse& warehouse, SpoolBudget& budget, ChangeTarget target);

  // Takes each batch of the copy, with the target's columns. Safe from any thread.
  void Add(const Batch& rows);
  // Starts the history, or closes and opens the rows that differ from it, and logs the copy among
  // the changes. The transaction commits the copy to `table`, and holds KeptTablesOf() it.
  void Stage(Transaction& transaction, const Table& table, std::int64_t copied_micros,
             const std::string& position,
             const std::map<std::string, std::string>& renames = {}) const;

 private:
  Warehouse& warehouse_;
  SpoolBudget& budget_;
  ChangeTarget target_;
  BatchSpool rows_;
};

// Indexes the keys of a copy that has just been committed, so that its first changes need not.
void IndexCopy(Warehouse& warehouse, SpoolBudget& budget, const Table& table,
               const ChangeTarget& target);

}  // namespace forage
