#pragma once

#include <functional>
#include <string>
#include <vector>

#include "types/projection.h"
#include "warehouse/warehouse.h"

namespace forage {

class Replacement;

// A table that an import is changing, and the rows that it holds. Columns may have been renamed or
// widened in place, or added at the end.
class HeldTable {
 public:
  // Numbers that stand for data files.
  using Files = std::vector<std::size_t>;
  using TakeRows = std::function<bool(const Batch&, std::size_t file)>;

  virtual ~HeldTable() = default;

  Warehouse& warehouse() const { return warehouse_; }
  // As the catalog has it. Where no row stays, it is the same as after().
  const Table& before() const { return before_; }
  const Table& after() const { return after_; }
  bool keeps_rows() const { return keeps_rows_; }

  // Whether the column at this position of AllColumns(after()) is one that before() lacks.
  bool IsAdded(std::size_t column) const {
    return column >= before_.columns.size() && column < after_.columns.size();
  }

  // It may leave out files in which no row matches the HiveQL condition, if there is one.
  virtual Files ListFiles(const std::string& condition) = 0;
  // Calls `take` on several threads with the columns at those positions of AllColumns(after()), in
  // their new types. When it returns false, some of that file's other rows may be skipped.
  virtual void ReadFiles(const Files& files, const std::vector<std::size_t>& columns,
                         const TakeRows& take) = 0;
  // All columns of the file's rows that do not survive. It refuses if writing the values of the
  // `copied` columns anew would change them.
  virtual void ReadReplacedRows(std::size_t file, Replacement& replacement,
                                const std::vector<std::size_t>& copied,
                                const std::function<void(const Batch&)>& take) = 0;

 protected:
  // `kept` is the table as it is, unless it is new or loses all its rows.
  HeldTable(Warehouse& warehouse, const std::optional<Table>& kept, Table after)
      : warehouse_(warehouse),
        before_(kept.value_or(after)),
        after_(std::move(after)),
        keeps_rows_(kept.has_value()) {}

 private:
  Warehouse& warehouse_;
  const Table before_;
  const Table after_;
  const bool keeps_rows_;
};

}  // namespace forage
