#pragma once

#include <optional>
#include <set>

#include "transfer/table/import_request.h"
#include "warehouse/rewrite/held_rows.h"
#include "warehouse/table_sink.h"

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

// Those partitions, by position. Call it once the sink has its rows, and has no others.
std::set<std::size_t> OverwrittenPartitions(const ChangingTable& table,
                                            const ImportRequest& request, const TableSink& sink,
                                            std::int64_t rows);

// The database, or the one that the import would create.
Database DatabaseFor(Warehouse& warehouse, const std::string& name);

// Refuses a table that the request must not write to.
void CheckMayImportInto(Warehouse& warehouse, const ImportRequest& request, const Table& existing);

// `source` has no name if the table is not to follow its changes.
ImportTarget PlanImportTarget(Warehouse& warehouse, const ImportRequest& request,
                              const std::optional<Table>& existing, const SourceDefinition& source,
                              const SchemaConsent& consent);

}  // namespace forage
