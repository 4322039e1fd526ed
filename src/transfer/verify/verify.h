#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/input.h"
#include "transfer/table/partition_expression.h"
#include "warehouse/warehouse.h"

namespace forage {

struct VerifyRequest {
  Input& source;
  TableName table;
  std::string table_where;                  // HiveQL. Empty for all of the table's rows.
  std::vector<PartitionSpec> partition_by;  // In place of what the table remembers.
  bool shows_progress = false;
};

enum class Side { kMysql, kTable };

struct ShownValue {
  std::optional<std::string> text;  // Valid UTF-8, and cut when long. Empty for NULL.
  bool is_text = false;
};

// A row that one side has more often than the other.
struct ExtraRow {
  Side side;
  std::int64_t copies = 1;
  std::vector<ShownValue> values;
  // Of a table's row that seems to be another version of the MySQL row before it.
  std::vector<std::string> changed_columns;
};

struct DifferingPartition {
  std::string name;  // Empty for the whole table.
  std::int64_t mysql_rows = 0;
  std::int64_t table_rows = 0;
};

struct VerifyReport {
  std::int64_t mysql_rows = 0;
  std::int64_t table_rows = 0;
  std::int64_t partitions = 0;  // With rows on either side. 0 if compared as a whole.
  std::vector<DifferingPartition> differing;
  std::vector<std::string> columns;        // Those compared, in the order of each row's values.
  std::vector<ExtraRow> rows;              // A sample.
  std::vector<std::string> only_in_mysql;  // Columns.
  std::vector<std::string> only_in_table;
  UnfitValues unfit;
  std::vector<std::string> notes;

  bool Agrees() const {
    return differing.empty() && only_in_mysql.empty() && only_in_table.empty() && unfit.count == 0;
  }
};

// Reads each side once, both at the same time, and changes neither.
VerifyReport Verify(Warehouse& warehouse, const VerifyRequest& request);

}  // namespace forage
