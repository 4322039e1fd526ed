#include "transfer/sync/sync_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "base/text.h"
#include "warehouse/table_bookmark.h"

namespace forage {

NLOHMANN_JSON_SERIALIZE_ENUM(TablePhase, {{TablePhase::kWaiting, "waiting"},
                                          {TablePhase::kLive, "live"},
                                          {TablePhase::kFailed, "failed"},
                                          {TablePhase::kDropped, "dropped"},
                                          {TablePhase::kLeftOut, "left out"}})

namespace {

constexpr std::string_view kSyncStatePrefix = "sync-";

nlohmann::json JsonOfSyncedTable(const SyncedTable& table) {
  nlohmann::json json = {{"phase", table.phase},
                         {"reason", table.reason},
                         {"definition", table.definition},
                         {"layout", table.layout},
                         {"commit_number", table.commit_number},
                         {"copies", table.copies},
                         {"copied_micros", table.copied_micros},
                         {"copy_micros", table.copy_micros}};
  if (table.position) json["position"] = *table.position;
  if (table.renames) json["renames"] = *table.renames;
  return json;
}

SyncedTable SyncedTableOf(const nlohmann::json& json) {
  SyncedTable table{.phase = json.at("phase"),
                    .reason = json.at("reason"),
                    .definition = json.at("definition"),
                    .layout = json.at("layout"),
                    .commit_number = json.at("commit_number"),
                    .copies = json.at("copies"),
                    .copied_micros = json.at("copied_micros"),
                    .copy_micros = json.at("copy_micros")};
  if (json.contains("position")) table.position = json["position"].get<LogPosition>();
  if (json.contains("renames")) table.renames = json["renames"].get<ColumnRenames>();
  return table;
}

SyncState SyncStateOf(const nlohmann::json& json) {
  SyncState state{.id = json.at("id"),
                  .target = {json.at("database"), json.at("table")},
                  .source = json.at("source"),
                  .choices = SyncChoices(json.at("choices").get<SyncChoices::Values>()),
                  .position = json.at("position"),
                  .current_micros = json.at("current_micros")};
  for (const auto& [name, table] : json.at("tables").items())
    state.tables[name] = SyncedTableOf(table);
  return state;
}

// A sync's other files stay in their place while a commit replaces its state.
std::set<std::string> SyncStateNames(const Store& store) {
  std::set<std::string> names;
  for (const FileInfo& file : store.files.List(BookmarksFolder(store))) {
    const std::string name(file.path.Name());
    if (name.starts_with(kSyncStatePrefix)) names.insert(name.substr(0, name.find('.')));
  }
  return names;
}

std::optional<SyncState> ReadSyncStateIn(const Store& store, const Path& file) {
  // A commit takes the file away for a moment.
  const ReadSnapshot snapshot(store, std::vector<Resource>(), {file});
  const std::optional<StoredCheckpoint> stored = ReadCheckpoint(snapshot.files(), file);
  try {
    return stored ? std::optional(SyncStateOf(stored->header)) : std::nullopt;
  } catch (const nlohmann::json::exception&) {
    throw Error({.place = stored->place,
                 .cause = "this state of a sync is damaged, or a newer forage wrote it",
                 .fix = "upgrade forage, or remove the file and the synced tables to start again"});
  }
}

}  // namespace

void SyncedTable::AwaitCopy(std::string why) {
  phase = TablePhase::kWaiting;
  reason = std::move(why);
  position.reset();
}

void SyncedTable::AwaitCopyAtOnce(std::string why) {
  AwaitCopy(std::move(why));
  copy_micros = 0;
}

TableName SyncState::TargetOf(const std::string& table) const {
  return target.table.empty() ? TableName{target.database, ToLower(table)} : target;
}

std::string SyncTargetName(const TableName& target) {
  return target.table.empty() ? target.database : target.ToString();
}

bool HaveSamePath(const std::string& left, const std::string& right) {
  const auto path_of = [](const std::string& address) {
    const std::size_t slash = address.find('/', address.find("://") + 3);
    std::string path = address.substr(std::min(slash, address.size()));
    if (path.ends_with('/')) path.pop_back();
    return path;
  };
  return path_of(left) == path_of(right);
}

Resource SyncStateResource(const TableName& target) {
  return "the state of the sync of " + SyncTargetName(target);
}

Path SyncStateFile(const Store& store, const TableName& target, std::string_view suffix) {
  return BookmarksFolder(store) /
         fmt::format("{}{:016x}{}", kSyncStatePrefix, StableHash(SyncTargetName(target)), suffix);
}

std::optional<SyncState> ReadSyncState(const Store& store, const TableName& target) {
  return ReadSyncStateIn(store, SyncStateFile(store, target));
}

bool HasSyncs(const Store& store) { return !SyncStateNames(store).empty(); }

std::vector<SyncState> ReadSyncStates(const Store& store) {
  std::vector<SyncState> states;
  for (const std::string& name : SyncStateNames(store)) {
    if (auto state = ReadSyncStateIn(store, BookmarksFolder(store) / name))
      states.push_back(std::move(*state));
  }
  std::ranges::sort(states, {}, &SyncState::target);
  return states;
}

void StageSyncState(const Store& store, Transaction& transaction, const SyncState& state) {
  Checkpoint checkpoint;
  checkpoint.header = {{"id", state.id},
                       {"database", state.target.database},
                       {"table", state.target.table},
                       {"source", state.source},
                       {"choices", state.choices.values()},
                       {"position", state.position},
                       {"current_micros", state.current_micros},
                       {"tables", nlohmann::json::object()}};
  for (const auto& [name, table] : state.tables)
    checkpoint.header["tables"][name] = JsonOfSyncedTable(table);
  StageCheckpoint(store.files, transaction, SyncStateFile(store, state.target), checkpoint);
}

void to_json(nlohmann::json& json, const LogPosition& position) {
  json = {{"stored", position.stored}, {"text", position.text}};
}

void from_json(const nlohmann::json& json, LogPosition& position) {
  position = {json.at("stored"), json.at("text")};
}

std::int64_t NowMicros() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(since_1970).count();
}

}  // namespace forage
