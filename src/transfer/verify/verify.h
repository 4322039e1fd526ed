#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/input.h"
#include "transfer/table/partition_expression.h"
#include "warehouse/warehouse.h"

namespace forage {

// Takes rows out of a batch that has these columns. Safe from any thread.
using RowChooser = std::function<Batch(const Schema& columns, const Batch& rows)>;

struct VerifyOptions {
  // Of a target in the warehouse, in place of the expressions that it remembers.
  std::vector<PartitionSpec> partition_by;
  bool shows_progress = false;
  // If not empty, it is called once both reads have started, and its result picks both sides' rows.
  std::function<RowChooser()> choose_rows;
};

enum class Side { kSource, kTarget };

struct ShownValue {
  std::optional<std::string> text;  // Valid UTF-8, and cut when long. Empty for NULL.
  bool is_text = false;
};

// A row that one side has more often than the other.
struct ExtraRow {
  Side side;
  std::int64_t copies = 1;
  std::vector<ShownValue> values;
  // Of a target's row that seems to be another version of the source's row before it.
  std::vector<std::string> changed_columns;
};

struct DifferingPartition {
  std::string name;  // Empty for the whole table.
  std::int64_t source_rows = 0;
  std::int64_t target_rows = 0;
};

struct VerifyReport {
  std::int64_t source_rows = 0;
  std::int64_t target_rows = 0;
  std::int64_t partitions = 0;  // With rows on either side. 0 if compared as a whole.
  std::vector<DifferingPartition> differing;
  std::vector<std::string> columns;         // Those compared, in the order of each row's values.
  std::vector<ExtraRow> rows;               // A sample.
  std::vector<std::string> only_in_source;  // Columns.
  std::vector<std::string> only_in_target;
  UnfitValues unfit_in_source;
  UnfitValues unfit_in_target;
  std::vector<std::string> notes;

  bool Agrees() const {
    return differing.empty() && only_in_source.empty() && only_in_target.empty() &&
           unfit_in_source.count == 0 && unfit_in_target.count == 0;
  }
};

// Reads each side once, both at the same time, and changes neither. A target that NewStoredInput()
// made is compared partition by partition.
VerifyReport Verify(Warehouse& warehouse, Input& source, Input& target,
                    const VerifyOptions& options);

}  // namespace forage
