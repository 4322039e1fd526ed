#pragma once

#include "session/state.h"
#include "warehouse/native/folder_rules.h"

// What CREATE, ALTER and DROP have in common.
namespace forage {

// In HiveQL a table's name may have slashes too.
void CheckTableName(const std::string& name);

// The position of the name among these columns of the table. It throws, with a near name, if there
// is none.
std::size_t ColumnNamed(const Table& table, const Schema& columns, const hiveql::Name& name);

// Throws unless the table, or view, could be created and read as it is defined.
void CheckTableDefinition(const Table& table);
// In forage's own catalog the property changes nothing. In a Metastore, Hive would act on it.
void CheckMayBeTransactional(const SessionState& session, const Table& table);

// Turns the property EXTERNAL into the table's kind.
void CheckMayHavePartitioning(const Table& table, const hiveql::Position& at);

void ApplyExternalProperty(Table& table);

// A bare NULL has no type that a file could hold.
bool HoldsVoid(const HiveType& type);
Schema WithVoidAsString(Schema columns);

// The folders that go with a table when it is dropped. Throws if they hold more than that.
std::vector<Path> FoldersToDrop(const SessionState& session, const FolderGuard& guard,
                                const Table& table);
// Commits a transaction that drops the tables, and then has their stores remove what it cannot.
void CommitDrops(const SessionState& session, Transaction& transaction,
                 const std::vector<Table>& tables);

// After STORED AS RCFILE with no SerDe, it gives the format that of hive.default.rcfile.serde.
void ApplyRcFileSetting(const SessionState& session, const hiveql::StorageClause& clause,
                        StorageFormat& format);

}  // namespace forage
