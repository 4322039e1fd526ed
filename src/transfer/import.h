#pragma once

#include "connectors/mysql/mysql_source.h"
#include "transfer/import_plan.h"
#include "warehouse/warehouse.h"

namespace forage {

enum class ImportMode {
  kCreate,  // Refuses a table that holds rows.
  kAppend,
  kOverwrite,
};

struct ImportRequest {
  mysql::ReadRequest source;
  TableName target;
  ImportShape shape;
  ImportMode mode = ImportMode::kCreate;
  // Lets an overwrite replace the whole table with part of the source, or with no rows, and an
  // append change a partition expression.
  bool force = false;
  bool shows_progress = false;
};

struct ImportSummary {
  Table table;
  CommitSummary written;
  std::int64_t zero_dates = 0;
};

// Copies the source's rows into the table, all or none.
ImportSummary Import(Warehouse& warehouse, const ImportRequest& request);

}  // namespace forage
