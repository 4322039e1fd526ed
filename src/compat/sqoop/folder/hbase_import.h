#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/hbase/load/hbase_load.h"
#include "connectors/interface/output.h"

namespace forage {

// MySQL's rows into one family of an HBase table, with Sqoop's keys and cells.
struct HBaseImport {
  hbase::HBaseTarget target;
  std::string family;
  std::vector<std::size_t> key_columns;  // Of the source. Their texts are joined by "_".
  bool stores_key_columns = false;       // As cells too.
  bool deletes_null_cells = true;
  bool takes_changes = false;  // As in ReadPlan.
};

// A job's bookmark moves only once HBase has the rows. Loading them again does no harm.
std::unique_ptr<Output> NewSqoopHBaseOutput(HBaseImport request);

}  // namespace forage
