#include "transfer/sync/sync_verify.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"
#include "transfer/sync/changed_keys.h"
#include "transfer/sync/copy_checkpoint.h"
#include "transfer/sync/logged_tables.h"

namespace forage {
namespace {

constexpr std::chrono::milliseconds kWaitForFollower(500);
constexpr int kWaitsForFollowerMax = 120;

// The table of the sync that the two ends stand for. Empty if there is none.
std::string SyncedTableAt(const SyncState& state, const std::string& source,
                          const TableName& target) {
  const std::string database = state.source + (state.source.ends_with('/') ? "" : "/");
  for (const auto& entry : state.tables) {
    const bool is_source =
        HaveSamePath(source, state.target.table.empty() ? database + entry.first : state.source);
    if (is_source && state.TargetOf(entry.first) == target) return entry.first;
  }
  return "";
}

}  // namespace

SyncVerifier::Behind::Behind(const std::string& why)
    : Error({.cause = fmt::format("it cannot be compared until the sync has caught up, as {}", why),
             .fix = "run 'forage sync' first"}) {}

std::unique_ptr<SyncVerifier> SyncVerifier::Find(Warehouse& warehouse, const Endpoint& source,
                                                 const TableName& target) {
  const std::string name = OpenSyncSource(source, {})->facts().name;
  std::optional<SyncState> state = ReadSyncState(warehouse.store(), target);
  if (!state && !target.table.empty())
    state = ReadSyncState(warehouse.store(), {target.database, ""});
  if (!state) return nullptr;
  const std::string table = target.table.empty() ? "" : SyncedTableAt(*state, name, target);
  if (target.table.empty() ? !HaveSamePath(name, state->source) : table.empty()) return nullptr;
  try {
    auto verifier = std::make_unique<SyncVerifier>(warehouse, source, *state, table);
    CheckLogHas(*verifier->log_, state->position);
    return verifier;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    PrintMessage(fmt::format("The sync's log is not used, so recent changes will differ: {}.",
                             error.what()));
    return nullptr;
  }
}

SyncVerifier::SyncVerifier(Warehouse& warehouse, Endpoint source, const SyncState& state,
                           std::string only_table)
    : warehouse_(warehouse),
      source_(std::move(source)),
      target_(state.target),
      only_table_(std::move(only_table)),
      input_(OpenSyncSource(source_, state.choices)),
      log_(ChangeLogOf(warehouse, *input_)) {}

SyncState SyncVerifier::ReadState() const {
  return ReadSyncState(warehouse_.store(), target_).value();
}

bool SyncVerifier::HasFailed(const std::string& table) const {
  return ReadState().tables[table].phase == TablePhase::kFailed;
}

bool SyncVerifier::AwaitFollower() {
  if (waits_ == kWaitsForFollowerMax || !IsFollowed(warehouse_.store(), target_)) return false;
  ++waits_;
  SleepUnlessCancelled(kWaitForFollower);
  return true;
}

TablePairs SyncVerifier::Pairs(const TableChoice& choice) {
  for (bool is_first = true;; is_first = false) {
    const SyncState state = ReadState();
    std::vector<SourceTable> source;
    std::vector<SourceTable> copies;
    bool awaits_copy = false;
    for (const std::string& name : log_->ListTables()) {
      if (!state.choices.Takes(name)) continue;
      source.push_back({name});
      const auto entry = state.tables.find(name);
      if (warehouse_.catalog().FindTable(state.TargetOf(name))) {
        copies.push_back({state.TargetOf(name).table});
      } else if (choice.Takes(name)) {
        awaits_copy |= entry == state.tables.end() || entry->second.phase != TablePhase::kFailed;
      }
    }
    // The log may not have told the follower of the table.
    if (awaits_copy && is_first && IsFollowed(warehouse_.store(), target_))
      RequestReload(warehouse_.store(), target_, kTablesThatNeedCopies);
    if (!awaits_copy || !AwaitFollower()) return PairTables(source, copies, choice);
  }
}

VerifyReport SyncVerifier::Compare(std::string table, Input& target, const VerifyOptions& options) {
  const std::unique_ptr<Input> of_table = table.empty() ? nullptr : input_->OfTable(table);
  Input& source = of_table != nullptr ? *of_table : *input_;
  if (table.empty()) table = only_table_;
  std::string why_not;
  do {
    if (auto report = TryCompare(table, source, target, options, why_not)) return *report;
  } while (!HasFailed(table) && AwaitFollower());

  VerifyReport report = Verify(warehouse_, source, target, options);
  if (report.Agrees()) return report;
  if (!HasFailed(table)) throw Behind(why_not);
  report.notes.push_back(fmt::format("The sync cannot copy it: {}.", why_not));
  return report;
}

std::optional<VerifyReport> SyncVerifier::TryCompare(const std::string& table, Input& source,
                                                     Input& target, VerifyOptions options,
                                                     std::string& why_not) {
  // The state is read first, so the copy is at its position or past it.
  SyncState state = ReadState();
  if (!state.tables[table].IsLive()) ReconcileTable(warehouse_, state, table);
  const SyncedTable& entry = state.tables.at(table);
  if (!entry.IsLive() || entry.renames) {
    why_not = entry.renames          ? "its columns have changed"
              : entry.reason.empty() ? "it is new"
                                     : entry.reason;
    return std::nullopt;
  }

  std::optional<ChangedKeys> changed;
  options.choose_rows = [&]() -> RowChooser {
    changed.emplace(*log_, log_->Restore(entry.definition), state.PositionOf(entry), log_->End());
    return
        [&](const Schema& columns, const Batch& rows) { return changed->Without(columns, rows); };
  };
  try {
    VerifyReport report = Verify(warehouse_, source, target, options);
    if (changed->size() > 0) {
      report.notes.push_back(fmt::format("Left out {} that changed after the sync's position.",
                                         Counted(changed->size(), "row")));
    }
    return report;
  } catch (const ChangedKeys::Unknown& unknown) {
    why_not = unknown.text().cause;
    return std::nullopt;
  }
}

void SyncVerifier::CheckMayRepair() const {
  if (!only_table_.empty() && target_.table.empty()) {
    throw UsageError({.cause = "--repair takes the sync's own source and target",
                      .fix = "name the two databases, and this table with --tables"});
  }
}

void SyncVerifier::Repair(std::vector<std::string> tables, const SyncListener& listener) {
  if (!only_table_.empty()) tables = {only_table_};
  for (const std::string& table : tables) RequestReload(warehouse_.store(), target_, table);
  CatchUp(warehouse_, {.source = source_, .target = target_, .waits_for_follower = true}, listener);
}

}  // namespace forage
