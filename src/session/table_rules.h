#pragma once

#include "session/state.h"
#include "warehouse/folder_guard.h"

// What CREATE, ALTER and DROP have in common.
namespace forage {

// Throws unless the table, or view, could be created and read as it is defined.
void CheckTableDefinition(const Table& table);

// Applies STORED AS, then ROW FORMAT.
void ApplyStorageClause(const hiveql::StorageClause& clause, StorageFormat& format);
// OpenCSVSerde reads every column as a string, whatever was declared.
void FitColumnsToFormat(const StorageFormat& format, Schema& columns);
// Turns the property EXTERNAL into the table's kind.
void ApplyExternalProperty(Table& table);
// Sets the location. Notes if another table is there, and warns if the user seems
// to mean the machine's folder of that name.
void PlaceTable(const SessionState& session, Table& table, const Path& location);
void WarnIfOnlyOnMachine(const SessionState& session, const Path& location);

// Refuses to add to rows of a table with the property 'immutable'. `partition` may be partial.
void CheckMayAppend(const SessionState& session, const Table& table,
                    const std::vector<std::string>& partition);

// A bare NULL has no type that a file could hold.
bool HoldsVoid(const HiveType& type);
Schema WithVoidAsString(Schema columns);

// Plans to move a folder, if there is one, to a place where there is nothing or an empty folder.
void PlanFolderMove(const SessionState& session, Transaction& transaction, const Path& from,
                    const Path& to);
// The folders that go with a table when it is dropped. Throws if they hold more than that.
std::vector<Path> FoldersToDrop(const SessionState& session, const FolderGuard& guard,
                                const Table& table);

}  // namespace forage
