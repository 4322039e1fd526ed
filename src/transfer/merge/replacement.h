#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "transfer/merge/held_table.h"
#include "transfer/merge/source_columns.h"
#include "types/row_filter.h"

namespace forage {

// What an import takes out of a table.
struct LostRows {
  HeldTable::Files files;  // Those that lose some rows or all.
  // The partitions of those files lose all their rows, which have not been counted.
  bool empties_partitions = false;
  std::int64_t replaced_rows = 0;
  std::int64_t deleted_rows = 0;
};

// How incoming rows bear on those that a table holds.
class Replacement {
 public:
  virtual ~Replacement() = default;

  // Checks incoming rows, which have all of the table's columns. Safe from any thread.
  virtual void Admit(const Batch& batch, std::int64_t first_row) = 0;
  // Once all have been admitted.
  virtual LostRows FindLostRows() = 0;
  // The columns that decide whether a row stays, by position in the table.
  virtual const std::vector<std::size_t>& deciding_columns() const = 0;
  // After FindLostRows(): which rows stay, given those columns. Safe from any thread.
  virtual RowMask Survivors(const Batch& deciding) = 0;
};

// The table must outlive each of these.

// Replaces the rows that match a HiveQL condition, and refuses incoming rows that do not.
std::unique_ptr<Replacement> ReplaceWhere(HeldTable& table, const std::string& condition);

struct KeyedMerge {
  const MergeSource& source;
  std::vector<std::size_t> key_columns;  // Positions in the table.
  const KeyDigests& digests;
  bool is_source_key = false;  // The source itself keeps the key unique.
  bool deletes = false;        // Rows whose keys the source lacks are deleted.
  bool force = false;          // Lets an empty source delete every row.
  // Asked once all rows are admitted. False spares reading the table's keys.
  std::function<bool()> may_hold_keys;
};

// Replaces the rows that have an incoming row's key. The source and the digests must outlive it.
std::unique_ptr<Replacement> ReplaceByKey(HeldTable& table, const KeyedMerge& merge);

// The positions in the table of these columns of the source.
std::vector<std::size_t> KeyPositions(const HeldTable& table, const Schema& source,
                                      const std::vector<std::string>& key);

}  // namespace forage
