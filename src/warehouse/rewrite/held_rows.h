#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "types/projection.h"
#include "warehouse/table_scan.h"
#include "warehouse/warehouse.h"

namespace forage {

// A table whose rows are being changed. Columns may have been renamed or widened in place, or added
// at the end.
struct ChangingTable {
  Warehouse& warehouse;
  Table before;  // As the catalog has it.
  Table after;
  std::vector<Partition> partitions;  // An unpartitioned table has one, with no values.

  // Whether the column at this position of AllColumns(after) is one that `before` lacks.
  bool IsAdded(std::size_t column) const {
    return column >= before.columns.size() && column < after.columns.size();
  }
};

// One of the table's data files.
struct HeldFile {
  FileInfo info;
  std::size_t partition = 0;  // A position in ChangingTable::partitions.
};

std::vector<HeldFile> ListHeldFiles(const ChangingTable& table,
                                    const std::vector<std::size_t>& partitions);
std::vector<HeldFile> ListHeldFiles(const ChangingTable& table);

// The file's partition, as if it held only this file.
Partition PartitionOfFile(const ChangingTable& table, const HeldFile& file);

// Some columns of the rows that some of the table's files hold, with their new types. The splits
// of one file give its rows in their order.
class HeldRows : public Source {
 public:
  // `columns` are positions in AllColumns(table.after).
  HeldRows(const ChangingTable& table, const std::vector<HeldFile>& files,
           const std::vector<std::size_t>& columns);

  const Schema& schema() const override { return schema_; }
  std::size_t SplitCount() const override { return splits_.size(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override;

  // Calls `take` with each batch and its file's position, on several threads. When it returns
  // false, the rest of that batch's split is skipped.
  void ReadAll(const std::function<bool(const Batch&, std::size_t file)>& take);
  void ReadInOrder(const std::function<void(const Batch&)>& take);
  // Likewise for only the chosen rows. Those past the end of `rows` are not chosen.
  void ReadChosen(const std::vector<bool>& rows, const std::function<void(const Batch&)>& take);

  std::int64_t RowsRead(std::size_t file) const { return rows_read_[file]; }
  // Refuses rows whose text changed as it was read.
  void CheckTextWasValid() const;

 private:
  struct Split {
    std::size_t file;
    std::size_t index;
  };

  class Reader;

  Batch WithNewTypes(const Batch& stored) const;

  Schema schema_;
  std::vector<std::optional<HiveType>> stored_types_;  // Nothing for an added column.
  std::vector<std::size_t> partition_columns_;
  std::vector<std::unique_ptr<TableScan>> scans_;  // One for each file.
  std::vector<std::atomic<std::int64_t>> rows_read_;
  std::vector<Split> splits_;
};

// A folder's name cannot tell NULL from the empty string, and reads back as a marker. This gives
// NULL for all three, in the columns at those positions.
Batch WithNullPartitions(const Batch& batch, const Schema& schema,
                         const std::vector<std::size_t>& partition_columns);

}  // namespace forage
