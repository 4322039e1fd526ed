#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "transfer/sync/apply/table_changes.h"
#include "transfer/sync/sync_state.h"

// Each synced table holds its own position too: an Iceberg table in its snapshot, and a Hive table
// in a file beside its bookmark. That shows whether someone else has changed the table, and how far
// it has come where a catalog swaps tables one by one.
namespace forage {

// Its value is OwnerMarkOf() the source's table that feeds it.
inline constexpr const char* kSyncIdProperty = "forage.sync";

// It depends on both names. So a copy that the user has renamed is no longer the sync's, and a
// source's table cannot take the copy of one whose name differs only in its letter case.
std::string OwnerMarkOf(const SyncState& state, const std::string& table);

struct CopyCheckpoint {
  std::int64_t commit_number = 0;  // It counts the sync's commits to this table.
  LogPosition position;
  std::uint64_t definition_hash = 0;
  std::int64_t rows = 0;  // Checked only for a Hive table.
  // The number of the last commit to each table of history or changes, by its name.
  std::map<std::string, std::int64_t> kept;

  // A copy commits without the sync's state, which then takes these from here.
  struct Copy {
    std::string definition;
    std::string layout;
    std::int64_t copied_micros = 0;
    std::int64_t copy_micros = 0;
  };
  std::optional<Copy> copy;
};

// A synced table as it is now.
struct InspectedCopy {
  std::optional<Table> table;
  std::optional<CopyCheckpoint> checkpoint;
  std::string drift;  // If not empty, why its rows may not be those of its checkpoint.
};

ChangeTarget ChangeTargetOf(const LoggedTable& definition, const SyncChoices& choices);
// The copy first, and then the tables that are kept beside it.
std::vector<TableName> TablesFedBy(const SyncState& state, const std::string& table);

// Refuses the table if any that it would feed exists and is not this sync's.
void CheckOwnsTargets(Warehouse& warehouse, const SyncState& state, const std::string& table);

// False once the user has dropped them all, which frees the target for any source.
bool HasSyncedTables(Catalog& catalog, const SyncState& state);

InspectedCopy InspectCopy(Warehouse& warehouse, const SyncState& state, const std::string& table);

// Call it once the rows are staged. `copy` is as the commit leaves it, and `kept` are the tables
// beside it.
void StageCopyCheckpoint(Warehouse& warehouse, Transaction& transaction, const Table& copy,
                         const std::vector<TableName>& kept, CopyCheckpoint checkpoint);

// Brings the table's entry into line with its copy. It takes over a commit that the state lacks,
// and has a copy that has drifted wait for a reload.
void ReconcileTable(Warehouse& warehouse, SyncState& state, const std::string& table);

}  // namespace forage
