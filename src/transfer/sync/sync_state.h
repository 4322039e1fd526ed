#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/change_log.h"
#include "transfer/sync/sync_choices.h"

// What a sync remembers between runs. It is one file, which commits with the rows.
namespace forage {

using ColumnRenames = std::map<std::string, std::string>;  // From old to new, in lower case.

enum class TablePhase : std::uint8_t {
  kWaiting,  // For its first copy, or for a reload.
  kLive,     // It follows the log.
  kFailed,   // Its last copy failed.
  kDropped,  // The source no longer has it.
  kLeftOut,  // It is no longer chosen.
};

struct SyncedTable {
  TablePhase phase = TablePhase::kWaiting;
  std::string reason;      // Why it is not live.
  std::string definition;  // LoggedTable::stored. Empty until its first copy.
  std::string layout;      // SyncChoices::LayoutOf() it, when it was copied.
  // Set where it is not the sync's own, as after a copy.
  std::optional<LogPosition> position;
  // Set while its copy still has the columns from before `definition`.
  std::optional<ColumnRenames> renames;

  std::int64_t commit_number = 0;  // Of its last CopyCheckpoint.
  std::int64_t copies = 0;
  std::int64_t copied_micros = 0;  // When its last copy began, since 1970.
  std::int64_t copy_micros = 0;    // How long that took, which sets the pause before the next.

  bool IsLive() const { return phase == TablePhase::kLive; }
  bool NeedsCopy() const { return phase == TablePhase::kWaiting || phase == TablePhase::kFailed; }
  bool IsSetAside() const { return !IsLive() && !NeedsCopy(); }
  void AwaitCopy(std::string why);
  // For a copy that the user has asked for, which does not wait out the pause after the last one.
  void AwaitCopyAtOnce(std::string why);

  bool operator==(const SyncedTable&) const = default;
};

struct SyncState {
  std::string id;      // Random. It is part of OwnerMarkOf() each table.
  TableName target;    // With no table's name, it stands for the database.
  std::string source;  // Its address, with no secret.
  SyncChoices choices;
  LogPosition position;
  // The live tables have all that the source had committed by this time, since 1970.
  std::int64_t current_micros = 0;
  std::map<std::string, SyncedTable> tables;  // By the source's names.

  TableName TargetOf(const std::string& table) const;
  const LogPosition& PositionOf(const SyncedTable& table) const {
    return table.position ? *table.position : position;
  }
};

// "ods", or "ods.orders".
std::string SyncTargetName(const TableName& target);

// Whether two addresses name the same database or tables, on whatever server.
bool HaveSamePath(const std::string& left, const std::string& right);

// The resource that a commit of the state holds.
Resource SyncStateResource(const TableName& target);
// The sync's other files have this name with a suffix.
Path SyncStateFile(const Store& store, const TableName& target, std::string_view suffix = "");

std::optional<SyncState> ReadSyncState(const Store& store, const TableName& target);
bool HasSyncs(const Store& store);
// Sorted by their targets.
std::vector<SyncState> ReadSyncStates(const Store& store);
void StageSyncState(const Store& store, Transaction& transaction, const SyncState& state);

void to_json(nlohmann::json& json, const LogPosition& position);
void from_json(const nlohmann::json& json, LogPosition& position);

// Since 1970, UTC.
std::int64_t NowMicros();

}  // namespace forage
