#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "transfer/sync/index/file_index.h"
#include "types/row_set.h"
#include "types/stream.h"
#include "warehouse/warehouse.h"

namespace forage {

// The positions of some rows, by the number of their file.
using RowsByFile = std::map<std::size_t, RowSet>;

// A table that a transaction holds, as numbered files whose rows have addresses. Columns are
// positions in AllColumns() of the table.
class StoredRows {
 public:
  using Take = std::function<void(const Batch&)>;
  // Gets rows as they are written, from any thread. `file` is what FileIdentity() will give.
  using OnWritten = std::function<void(const std::string& file, std::int64_t first_position,
                                       const arrow::RecordBatch& rows)>;

  virtual ~StoredRows() = default;

  virtual std::size_t FileCount() const = 0;
  // These differ whenever the file's values in the column may.
  virtual std::string FileIdentity(std::size_t file) const = 0;
  virtual std::string ColumnIdentity(std::size_t column) const = 0;

  // All rows in their order, deleted ones too. Safe from any thread.
  virtual void ReadFile(std::size_t file, const std::vector<std::size_t>& columns,
                        const Take& take) const = 0;
  virtual void ReadRows(std::size_t file, const RowSet& positions,
                        const std::vector<std::size_t>& columns, const Take& take) const = 0;
  // It may throw DamagedRun, and reads its index anew after ForgetIndex().
  virtual bool IsDeleted(std::uint64_t /*address*/) { return false; }
  virtual void ForgetIndex() {}

  // Call these once, in their order. The sink need not call `on_written`.
  virtual Sink& OpenSink(Transaction& transaction, bool removes_all, OnWritten on_written) = 0;
  virtual void Stage(const RowsByFile& removed) = 0;
};

// The warehouse must outlive these.

// As the transaction's update of the table has it, which must have its final definition. With no
// transaction, it is read as `table` names it.
std::unique_ptr<StoredRows> OpenIcebergRows(Warehouse& warehouse, const Table& table,
                                            Transaction* transaction, const SortSpace& space);
// The table takes the definition `after`, whose columns are as in ChangingTable.
std::unique_ptr<StoredRows> OpenFolderRows(Warehouse& warehouse, const Table& before,
                                           const Table& after);

// A change cannot be placed. Its cause says why the table must be reloaded.
class MustReload : public Error {
 public:
  explicit MustReload(std::string cause) : Error({.cause = std::move(cause)}) {}
};

}  // namespace forage
