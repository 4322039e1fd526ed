#pragma once

#include <optional>

#include "transfer/table/import_request.h"
#include "transfer/target/target_table.h"

// The table that an import fills. The caller holds its writer's lock.
namespace forage {

struct ImportTarget {
  Table table;
  ImportShape shape;
  SchemaChange change;
};

inline bool ReplacesAllRows(ImportMode mode) {
  return mode == ImportMode::kOverwrite || mode == ImportMode::kRecreate;
}

// Whether a partition column has one value for the whole import, as in "dt='2021-03-15'".
bool HasConstantPartition(const ImportShape& shape);
// An overwrite with a constant partition replaces only the partitions that have its value.
inline bool OverwritesOnePartition(const ImportRequest& request) {
  return request.mode == ImportMode::kOverwrite && HasConstantPartition(request.shape);
}

// The values of those partitions. `rows` are some that the import has shaped, or null if it has
// none.
PartitionConstants OverwrittenValues(const Table& table, const ImportRequest& request,
                                     const Batch& rows, const Settings& settings);

// The columns of a new table that identify a row: `key`, or if that is empty the source's primary
// key. Empty unless the source is sure to fill them all, and Iceberg allows their types.
std::vector<std::string> IdentifierOf(const SourceDefinition& source, std::vector<std::string> key);

// The database, or the one that the import would create.
Database DatabaseFor(Warehouse& warehouse, const std::string& name);

// Refuses a table that the request must not write to.
void CheckMayImportInto(Warehouse& warehouse, const ImportRequest& request, const Table& existing);

// `source` has no name if the table is not to follow its changes.
ImportTarget PlanImportTarget(Warehouse& warehouse, const ImportRequest& request,
                              const std::optional<Table>& existing, const SourceDefinition& source,
                              const SchemaConsent& consent);

}  // namespace forage
