#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "warehouse/table_store.h"

// Compaction, history and erasure, for kinds of table that keep their own list of files.
namespace forage {

namespace hiveql {
struct MaintainTable;
}

struct CompactRequest {
  TableName table;
  // Each in the form of Partition::values. Unset, all of them. One that is gone is passed over.
  std::optional<std::vector<std::vector<std::string>>> partitions;
  // A HiveQL condition on the partition columns, which narrows those.
  std::string where;
  // Merge only where many files of about one size have gathered. A writer may then ask after each
  // commit: a row is rewritten, and a partition has files, in the logarithm of the commits.
  bool is_gradual = false;
  // A file of this size is left alone.
  std::int64_t small_file_bytes = std::int64_t{128} << 20;
  // A large file is rewritten for a single deleted row, and not only for many.
  bool applies_all_deletes = false;
  // Also in folders that others may own: an external table's, one outside its table's, or one that
  // another table uses too.
  bool force = false;
  bool is_dry_run = false;
  // Empty shows no progress.
  std::string progress_label;
};

struct CompactSummary {
  std::int64_t partitions = 0;  // Those that changed.
  std::int64_t files_merged = 0;
  std::int64_t files_written = 0;
  std::int64_t bytes_merged = 0;
  std::int64_t bytes_written = 0;
  // What was left alone, and why.
  std::vector<std::string> notes;
  // Whether a folder was left for want of `force`, so that asking again is in vain.
  bool needs_force = false;

  // "Merged 12 files (3 KB) of sales.orders into 2 (1 KB)."
  std::string Sentence(const CompactRequest& request) const;
};

struct EraseSummary {
  CompactSummary rewritten;
  std::int64_t snapshots_removed = 0;
  std::int64_t files_removed = 0;
  std::int64_t trash_items_removed = 0;
  // What may still hold old values, and what to do about it. Empty if the erasure is final.
  std::vector<std::string> obstacles;
};

// One of the states that a table can go back to.
struct ListedSnapshot {
  std::int64_t id = 0;
  std::int64_t committed_ms = 0;
  std::string operation;
  std::optional<std::int64_t> rows;
  bool is_by_forage = false;
  bool is_current = false;
  std::vector<std::string> refs;  // Tags and branches.
};

// Unless a method is given a transaction, the caller must hold no lock on the table.
class TableUpkeep {
 public:
  virtual ~TableUpkeep() = default;

  // In one commit, which changes no row.
  virtual CompactSummary Compact(Warehouse& warehouse, const CompactRequest& request) const = 0;
  // A bounded step of whatever upkeep is due. The table is as the catalog has it now.
  virtual void Tidy(Warehouse& warehouse, const Table& table) const = 0;
  // Removes from the table's own files every value that its present rows do not hold.
  virtual EraseSummary Erase(Warehouse& warehouse, const CompactRequest& request) const = 0;

  // Runs and commits a statement about snapshots, tags or orphans. It returns what it did.
  virtual std::string Maintain(const StoreContext& context, Transaction& transaction,
                               const Table& table, const hiveql::MaintainTable& what) const = 0;

  // The newest first.
  virtual std::vector<ListedSnapshot> ListSnapshots(Warehouse& warehouse,
                                                    const Table& table) const = 0;
  // Goes back to the snapshot, or else to before the last change of rows, and returns what it did.
  // Nothing if no such change can be undone. Only `force` undoes other programs' changes.
  virtual std::optional<std::string> RollBack(Warehouse& warehouse, const TableName& table,
                                              std::optional<std::int64_t> snapshot_id,
                                              bool force) const = 0;
};

// Call it after a commit to any table, once the Transaction is destroyed. It waits for no lock,
// costs one look at the catalog when nothing is due, and turns a failure into a warning.
void TidyIfDue(Warehouse& warehouse, const TableName& table) noexcept;

}  // namespace forage
