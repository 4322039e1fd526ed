#pragma once

#include <nlohmann/json.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "transfer/sync/sync_state.h"

// What other processes can learn of a sync, and ask of it.
namespace forage {

// What a sync says of itself while it runs. It is not part of any commit.
struct SyncActivity {
  bool is_following = false;
  bool is_starting = false;  // It has yet to read the log, and a signal only interrupts it.
  std::string copying;       // A table's name.
  std::int64_t waiting_changes = 0;
  std::int64_t current_micros = 0;  // As SyncState's, which does not move while the log is idle.
  std::string error;                // What holds it up, or what has ended it.

  bool operator==(const SyncActivity&) const = default;
};

// Null if a sync of the target is running.
std::unique_ptr<FileLock> TryLockSync(const Store& store, const TableName& target);
// A failure to write it is ignored.
void PublishActivity(const Store& store, const TableName& target, const SyncActivity& activity);
// Of the running sync, or else of the last one.
SyncActivity ReadActivity(const Store& store, const TableName& target);
bool IsFollowed(const Store& store, const TableName& target);

// How old the newest change may be that the live tables have.
double LagSeconds(const SyncState& state, const SyncActivity& activity);
// The position, the lag and each table's state.
nlohmann::ordered_json SyncStateJson(const SyncState& state, const SyncActivity& activity);
// That of each sync, with whether it is running.
nlohmann::ordered_json SyncStatuses(const Store& store);

// In place of a table's name: the tables that need a copy anyway are to have it with no pause.
inline constexpr const char* kTablesThatNeedCopies = "";

// Asks the running sync, or else the next one, to reload one of its source's tables.
void RequestReload(const Store& store, const TableName& target, const std::string& table);
bool HasReloadRequests(const Store& store, const TableName& target);
// Only for the running sync, which alone removes them.
std::vector<std::string> RequestedReloads(const Store& store, const TableName& target);
void ForgetReloadRequest(const Store& store, const TableName& target, const std::string& table);

}  // namespace forage
