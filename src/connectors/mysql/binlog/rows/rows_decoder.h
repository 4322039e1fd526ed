#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/change_log.h"
#include "connectors/mysql/binlog/rows/pending_changes.h"
#include "connectors/mysql/binlog/rows/value_decoder.h"

namespace forage::binlog {

// Decodes the rows of one MySQL table, under one table map, into the columns of `table`.
// Where the log does not give a plain import's values, it throws an Error that says why.
class RowsDecoder {
 public:
  // All three must outlive its last Decode(). With a `shard_name`, the table's last column holds
  // that.
  RowsDecoder(const TableMap& map, const TableDefinition& definition, const LoggedTable& table,
              std::optional<std::string> shard_name, const ZoneSource& zone);

  void Decode(const RowsEvent& event, PendingChanges& out);

  // Adds those that became NULL since the last call, by their column's name.
  void CountZeroDates(std::map<std::string, std::int64_t>& counts);

 private:
  struct Field {
    std::optional<ValueDecoder> decoder;  // None for a column that only other shards have.
    std::size_t cell = 0;
    bool identifies_row = false;
    std::string name;  // With its table's.
    std::int64_t counted_zero_dates = 0;
  };

  void AppendRow(RowKind kind, const Cell* cells, PendingChanges& out);
  void AppendUnusual(RowKind kind, std::size_t column, const Cell& cell, PendingChanges& out);

  const TableMap& map_;
  const LoggedTable& table_;
  const std::optional<std::string> shard_name_;
  std::vector<Field> fields_;
  std::vector<Cell> first_;
  std::vector<Cell> second_;
};

// Of an insert or a delete.
std::int64_t CountRows(const TableMap& map, const RowsEvent& event);

// Whether an update changes one of the columns in these places.
bool ChangesColumns(const TableMap& map, const RowsEvent& event,
                    const std::vector<std::size_t>& places, std::size_t first_place);

}  // namespace forage::binlog
