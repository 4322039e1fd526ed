#pragma once

#include <string>
#include <vector>

#include "warehouse/table_store.h"

// The rules for native tables' formats and folders that several statements share.
namespace forage {

namespace hiveql {
struct StorageClause;
}

// Applies STORED AS, then ROW FORMAT.
// With `may_mismatch`, the SerDe need not suit the input format, which a later statement may
// change.
void ApplyStorageClause(const hiveql::StorageClause& clause, StorageFormat& format,
                        bool may_mismatch = false);
// OpenCSVSerde reads every column as a string, whatever was declared. Only ORC and Parquet keep the
// capitals of a struct's field names.
void FitColumnsToFormat(const StorageFormat& format, Schema& columns);
void LowerFieldNames(Schema& columns);

// Sets the location. Notes if another table is there, and warns if the user seems
// to mean the machine's folder of that name.
void PlaceTable(const StoreContext& context, Table& table, const Path& location);
void WarnIfOnlyOnMachine(const StoreContext& context, const Path& location);

// Refuses to add to rows of a table with the property 'immutable'. `partition` may be partial.
void CheckMayAppend(const StoreContext& context, const Table& table,
                    const std::vector<std::string>& partition);

// Plans to move a folder, if there is one, to a place where there is nothing or an empty folder.
void PlanFolderMove(const StoreContext& context, Transaction& transaction, const Path& from,
                    const Path& to);

// As Hive would make it, below the table's folder.
Partition NewPartition(const Table& table, std::vector<std::string> values);

}  // namespace forage
