#pragma once

#include <functional>
#include <variant>

#include "connectors/innodb/physical_source.h"
#include "connectors/mysql/read_request.h"
#include "transfer/import/import_plan.h"
#include "transfer/import/schema_change.h"
#include "transfer/records/record_request.h"
#include "transfer/sync/increment.h"
#include "warehouse/warehouse.h"

namespace forage {

enum class ImportMode {
  kCreate,  // Refuses a table that holds rows.
  kAppend,
  kOverwrite,
  kNew,       // Refuses a table that exists.
  kRecreate,  // Replaces the table's definition too.
};

using SourceAdapter = std::function<std::unique_ptr<OutsideSource>(std::unique_ptr<OutsideSource>)>;

struct ImportRequest {
  std::variant<mysql::ReadRequest, RecordRequest, innodb::PhysicalRequest> source;
  SourceAdapter adapt;  // Changes the source's types or values. May be empty.
  TableName target;
  ImportShape shape;
  SchemaConsent consent;
  ImportMode mode = ImportMode::kCreate;
  // A HiveQL condition: the table's rows that match are replaced.
  std::string replace_where;
  std::optional<Increment> increment;
  std::vector<std::string> key;  // A row replaces the table's rows with the same values in these.
  // Lets rows be replaced with none, an overwrite take part of the source, and an append change a
  // partition expression.
  bool force = false;
  std::string once;  // As Transaction::Options::once.
  bool shows_progress = false;
};

struct ImportSummary {
  Table table;
  CommitSummary written;  // Its rows are those taken from the source.
  std::int64_t zero_dates = 0;
  std::int64_t replaced_rows = 0;  // By key, or by replace_where in a partition that is read.
  std::int64_t deleted_rows = 0;
  std::vector<std::string> key;                  // By which rows were replaced.
  std::vector<std::string> replaced_partitions;  // By an overwrite of a constant partition.
  std::optional<std::string> bookmark;
};

// Refuses options that contradict each other.
void CheckImportRequest(const ImportRequest& request);

// What Import() would refuse before it reads a row of MySQL's. It takes no lock and changes
// nothing.
void CheckImport(Warehouse& warehouse, const ImportRequest& request);

// Copies the source's rows into the table, all or none.
ImportSummary Import(Warehouse& warehouse, const ImportRequest& request);

}  // namespace forage
