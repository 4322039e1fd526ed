#pragma once

#include "catalog/metastore/export_metadata.h"
#include "session/state.h"

// What IMPORT asks of an export, and of the table that it goes into.
namespace forage {

// Reads the export, with only the partition that the statement names, if it names one. Nothing in
// the result leads to a file outside the export's folder.
ExportedTable ReadExport(const SessionState& session, const hiveql::ImportTable& import);

// Hive's conditions for an import into a table that exists.
void CheckMayImportInto(const Table& table, const Table& exported,
                        const hiveql::ImportTable& import);

}  // namespace forage
