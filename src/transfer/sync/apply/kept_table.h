#pragma once

#include <map>
#include <memory>
#include <string>

#include "transfer/sync/apply/indexed_table.h"
#include "transfer/sync/apply/table_changes.h"
#include "types/calendar.h"

namespace forage {

// What is the same for all of one table's work in one commit.
struct StageContext {
  Warehouse& warehouse;
  Transaction& transaction;
  SortSpace space;
  const Table& copy;
  const ChangeTarget& target;
  const std::map<std::string, std::string>& renames;
};

// A table of history or of changes. It starts with columns of its own, and then has every column
// that the source has ever had.
class KeptTable {
 public:
  // It is created if it is missing. The context must outlive it.
  KeptTable(const StageContext& context, const TableName& name, Schema own_columns);

  bool IsNew() const { return !before_; }
  // Whether it is new, or has gained or changed a column.
  bool HasNewDefinition() const;

  // A number that commits with the table, and is 0 at first.
  std::int64_t counter() const;
  void SetCounter(std::int64_t value);

  // Once, after SetCounter(). The argument is as in IndexedTable::Layout.
  IndexedTable& Open(const std::string& closing_column);
  // The table's rows for the source's. `own` has the values of its own columns.
  Batch Join(std::vector<std::shared_ptr<arrow::ArrayData>> own, const Batch& source_rows) const;

 private:
  Table NewTable(const TableName& name) const;
  std::string NameOf(const std::string& source_name) const;
  void FollowSource();
  void SetAside(const std::string& name);

  const StageContext& context_;
  const Schema own_columns_;
  const std::optional<Table> before_;
  Schema source_;  // With the names that they have here.
  Table table_;
  std::optional<IndexedTable> indexed_;
  std::optional<RowShaper> shaper_;
  std::shared_ptr<arrow::Schema> given_schema_;
};

// A timestamp's value in a batch, for a time in UTC.
inline Int128 TimestampOfMicros(std::int64_t micros) { return Int128{micros} * 1000; }

}  // namespace forage
