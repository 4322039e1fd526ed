#include "transfer/sync/sync_status.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "catalog/documents.h"
#include "transfer/sync/copy_checkpoint.h"

namespace forage {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SyncActivity, is_following, is_starting, copying,
                                                waiting_changes, current_micros, error)

namespace {

Path ActivityFile(const Store& store, const TableName& target) {
  return SyncStateFile(store, target, ".activity");
}

Path ReloadRequestsFolder(const Store& store, const TableName& target) {
  return SyncStateFile(store, target, ".reloads");
}

Path ReloadRequestFile(const Store& store, const TableName& target, const std::string& table) {
  return ReloadRequestsFolder(store, target) / fmt::format("{:016x}", StableHash(table));
}

void ReplaceSmallFile(FileSystem& files, const Path& file, std::string_view text) {
  const Path draft = file.Parent() / fmt::format(".{}.new", file.Name());
  files.Remove(draft);
  files.Append(draft, text);
  if (!files.IsOnMachine(draft)) files.Sync(draft);
  files.Exists(file) ? files.Replace(draft, file) : files.Rename(draft, file);
}

bool IsSyncRunning(const Store& store, const TableName& target) {
  const Path file = SyncStateFile(store, target, ".lock");
  return store.files.Exists(file.Parent()) &&
         store.files.TryLock(file, LockMode::kShared) == nullptr;
}

std::string_view TableStateName(const std::string& name, const SyncedTable& table,
                                const SyncActivity& activity) {
  if (table.NeedsCopy() && name == activity.copying)
    return table.copies == 0 ? "copying" : "reloading";
  switch (table.phase) {
    case TablePhase::kWaiting:
      return "waiting";
    case TablePhase::kLive:
      return "live";
    case TablePhase::kFailed:
      return "failed";
    case TablePhase::kDropped:
      return "dropped";
    default:
      return "left out";
  }
}

}  // namespace

std::unique_ptr<FileLock> TryLockSync(const Store& store, const TableName& target) {
  const Path file = SyncStateFile(store, target, ".lock");
  store.files.MakeFolders(file.Parent());
  return store.files.TryLock(file, LockMode::kExclusive);
}

void PublishActivity(const Store& store, const TableName& target, const SyncActivity& activity) {
  try {
    ReplaceSmallFile(store.files, ActivityFile(store, target), DocumentText(activity));
  } catch (const Error&) {
    return;  // The commits matter, and this only tells of them.
  }
}

SyncActivity ReadActivity(const Store& store, const TableName& target) {
  try {
    const auto json =
        nlohmann::json::parse(store.files.ReadAll(ActivityFile(store, target)), nullptr, false);
    return json.is_object() ? json.get<SyncActivity>() : SyncActivity();
  } catch (const Error&) {
    return {};
  }
}

bool IsFollowed(const Store& store, const TableName& target) {
  return IsSyncRunning(store, target) && ReadActivity(store, target).is_following;
}

double LagSeconds(const SyncState& state, const SyncActivity& activity) {
  const std::int64_t micros = NowMicros() - std::max(state.current_micros, activity.current_micros);
  return std::round(static_cast<double>(std::max<std::int64_t>(micros, 0)) / 1e5) / 10;
}

nlohmann::ordered_json SyncStateJson(const SyncState& state, const SyncActivity& activity) {
  auto tables = nlohmann::ordered_json::array();
  for (const auto& [name, table] : state.tables) {
    tables.push_back({{"name", name},
                      {"table", state.TargetOf(name).ToString()},
                      {"state", TableStateName(name, table, activity)},
                      {"reason", table.reason},
                      {"copies", table.copies},
                      {"copied_at", table.copied_micros / kMicrosPerSecond}});
  }
  return {{"target", SyncTargetName(state.target)},
          {"source", state.source},
          {"position", state.position.text},
          {"lag_seconds", LagSeconds(state, activity)},
          {"tables", tables}};
}

nlohmann::ordered_json SyncStatuses(const Store& store) {
  auto statuses = nlohmann::ordered_json::array();
  for (const SyncState& state : ReadSyncStates(store)) {
    SyncActivity activity = ReadActivity(store, state.target);
    const bool is_running = IsSyncRunning(store, state.target);
    const auto was_copied = [](const auto& entry) { return entry.second.copies > 0; };
    if (!is_running && std::ranges::any_of(state.tables, was_copied) &&
        !HasSyncedTables(store.catalog, state))
      continue;
    if (!is_running)
      activity = {.current_micros = activity.current_micros, .error = activity.error};
    nlohmann::ordered_json& status = statuses.emplace_back(SyncStateJson(state, activity));
    const bool follows = activity.is_following && !activity.is_starting;
    status["state"] = !is_running ? "stopped" : follows ? "following" : "running";
    status["waiting_changes"] = activity.waiting_changes;
    status["error"] = activity.error;
  }
  return statuses;
}

void RequestReload(const Store& store, const TableName& target, const std::string& table) {
  store.files.MakeFolders(ReloadRequestsFolder(store, target));
  ReplaceSmallFile(store.files, ReloadRequestFile(store, target, table), table);
}

bool HasReloadRequests(const Store& store, const TableName& target) {
  return !store.files.ListDataFiles(ReloadRequestsFolder(store, target)).empty();
}

std::vector<std::string> RequestedReloads(const Store& store, const TableName& target) {
  std::vector<std::string> tables;
  for (const FileInfo& file : store.files.ListDataFiles(ReloadRequestsFolder(store, target)))
    tables.push_back(store.files.ReadAll(file.path));
  return tables;
}

void ForgetReloadRequest(const Store& store, const TableName& target, const std::string& table) {
  store.files.Remove(ReloadRequestFile(store, target, table));
}

}  // namespace forage
