#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/interface/connector.h"
#include "transfer/follow.h"
#include "transfer/sync/sync_status.h"

// Keeps the warehouse's copy of a database live, from the log of its changes.
namespace forage {

struct SyncRequest {
  Endpoint source;
  TableName target;                  // With no table's name, it stands for the database.
  SyncChoices choices;               // Those that were given. The remembered ones fill in the rest.
  std::vector<std::string> reloads;  // Names of tables, in which * is a wildcard.
  FollowPace pace;
  bool has_commit_rows = false;  // The user gave the pace's number of rows.
  // If a follower is running, wait until it has caught up. Otherwise that is an error.
  bool waits_for_follower = false;
  bool shows_progress = false;
};

struct SyncListener {
  // After each copy and each commit. Its fields have "lag_seconds" and "position".
  std::function<void(const Report&)> on_progress = [](const Report&) {};
  std::function<void(const SyncState&, const SyncActivity&)> on_wait = [](const auto&...) {};
};

// The source, with the options that the sync remembers. It makes no I/O.
std::unique_ptr<Input> OpenSyncSource(Endpoint source, const SyncChoices& choices);
// Throws if the input keeps no log of its changes.
std::shared_ptr<ChangeLog> ChangeLogOf(Warehouse& warehouse, Input& input);

// Both return the sum of what they did, without its notes, and with the fields of SyncStateJson().

// Copies what must be copied, and applies all that the source had committed when it began.
Report CatchUp(Warehouse& warehouse, const SyncRequest& request, const SyncListener& listener);
// Goes on, and waits out faults that pass, until a signal asks it to stop.
Report FollowLog(Warehouse& warehouse, const SyncRequest& request, const SyncListener& listener);

}  // namespace forage
