#include "transfer/sync/sync_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/cancellation.h"
#include "base/text.h"
#include "commit/journal.h"
#include "transfer/sync/copy_checkpoint.h"
#include "transfer/sync/logged_tables.h"
#include "transfer/sync/table_survey.h"

namespace forage {
namespace {

std::string NewSyncId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

bool MovesPositions(const LogBatch& batch, const SyncState& state) {
  const auto has_own = [](const auto& entry) { return entry.second.position.has_value(); };
  return batch.position &&
         (batch.position != state.position || std::ranges::any_of(state.tables, has_own));
}

std::string NoteOnPhase(const SyncedTable& table) {
  switch (table.phase) {
    case TablePhase::kWaiting:
      return table.copies == 0 ? "" : fmt::format("it will be reloaded, as {}.", table.reason);
    case TablePhase::kFailed:
      return fmt::format("it cannot be copied: {}.", table.reason);
    case TablePhase::kLive:
      return "";
    default:
      return fmt::format("it is kept as it is, since {}.", table.reason);
  }
}

}  // namespace

SyncRun::SyncRun(Warehouse& warehouse, const SyncRequest& request, const SyncListener& listener,
                 std::unique_ptr<FileLock> lock, bool is_following)
    : warehouse_(warehouse),
      listener_(listener),
      lock_(std::move(lock)),
      budget_(warehouse.settings().home / "spill"),
      activity_{.is_following = is_following, .is_starting = true},
      total_{.unit = "change",
             .counters = {{"inserts"}, {"updates"}, {"deletes"}, {"copied_rows"}, {"commits"}}} {
  const Store& store = warehouse.store();
  const SyncActivity last = ReadActivity(store, request.target);
  activity_.current_micros = last.current_micros;
  activity_.error = last.error;  // A run that is refused has not mended it.
  PublishActivity(store, request.target, activity_);
  Recover(store, {SyncStateResource(request.target)});
  saved_ = ReadSyncState(store, request.target);
  Begin(request);
}

void SyncRun::Begin(const SyncRequest& request) {
  const std::string source = OpenSyncSource(request.source, {})->facts().name;
  const bool goes_on = saved_ && HasSyncedTables(warehouse_.catalog(), *saved_);
  if (goes_on) {
    state_ = *saved_;
  } else {
    state_ = {.id = NewSyncId(), .target = request.target, .source = source};
    if (saved_ && HaveSamePath(saved_->source, source)) {  // Its histories may be left.
      state_.id = saved_->id;
      state_.choices = saved_->choices;
    }
    saved_.reset();
  }
  const SyncChoices choices = state_.choices.With(request.choices);
  if (goes_on) choices.CheckMayReplace(state_.choices, SyncTargetName(state_.target));

  input_ = OpenSyncSource(request.source, choices);
  log_ = ChangeLogOf(warehouse_, *input_);
  context_.emplace(SyncContext{warehouse_, *log_, budget_});
  CheckSource(source);
  const bool keeps_position = goes_on && KeepsPosition(request);
  if (!keeps_position) {  // Before the list, so that the log has every table that the list lacks.
    state_.current_micros = NowMicros();
    state_.position = log_->End();
  }
  const std::vector<std::string> listed = log_->ListTables();
  // An empty database may get its tables later. Any other address with no table is a mistake.
  if (!goes_on && listed.empty() && (!input_->facts().is_database || input_->facts().is_sharded)) {
    throw Error({source, "it matches no table that the user may read",
                 "check the name and its letter case; a view cannot be synced"});
  }
  CheckChosenNames(request.choices, state_, listed);
  told_ = state_.tables;
  state_.source = source;
  state_.choices = choices;
  for (const auto& entry : told_) ReconcileTable(warehouse_, state_, entry.first);
  SurveyTables(listed, state_);
  RehearseCopies(goes_on ? std::optional(saved_->choices) : std::nullopt);
  const std::vector<std::string> reloads = TablesMatching(request.reloads, state_);
  if (goes_on && !keeps_position) return ReloadAtOnce(reloads);
  for (const std::string& name : reloads) RequestReload(warehouse_.store(), state_.target, name);
}

// The status shows why a follower cannot start again.
void SyncRun::CheckSource(const std::string& address) {
  try {
    log_->Check();
  } catch (const Error& error) {
    if (address == state_.source) Publish({.error = Printable(error.what())});
    throw;
  }
}

// A server at another address may be a promoted replica, which only the log can tell. If the log
// lacks the position, reloading all tables is the way on.
bool SyncRun::KeepsPosition(const SyncRequest& request) const {
  const std::string& source = input_->facts().name;
  if (source == state_.source && request.reloads.empty()) return true;  // The first read checks it.
  ErrorText text{.place = SyncTargetName(state_.target),
                 .cause = fmt::format("it is fed by {}, not by {}", state_.source, source),
                 .fix = "sync into another target, or drop this one's tables to start again"};
  if (!HaveSamePath(source, state_.source)) throw Error(text);
  try {
    CheckLogHas(*log_, state_.position);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    if (std::ranges::count(request.reloads, "*") > 0) return false;
    if (source == state_.source) throw;
    text.cause += fmt::format(" ({})", error.text().cause);
    text.fix = error.text().fix;
    throw Error(text);
  }
}

// Refuses what it can foresee of the copies that new choices bring, before anything changes.
void SyncRun::RehearseCopies(const std::optional<SyncChoices>& earlier) {
  std::optional<Error> first;
  std::vector<std::string> refused;
  for (const auto& [name, table] : state_.tables) {
    const bool is_as_before =
        earlier && earlier->Takes(name) && earlier->LayoutOf(name) == state_.choices.LayoutOf(name);
    if (is_as_before || !table.NeedsCopy()) continue;
    try {
      CheckTargetNames(state_, name);
      RehearseCopy(*context_, state_, name);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kFailure) error.ThrowAt("table " + Printable(name));
      if (!first) first = error.At("table " + Printable(name));
      refused.push_back(name);
    }
  }
  if (first) throw WithFixToLeaveOut(first->text(), state_, refused);
}

void SyncRun::Resume(const TableTest& is_being_copied) {
  Recover(warehouse_.store(), {SyncStateResource(state_.target)});
  if (saved_) saved_ = ReadSyncState(warehouse_.store(), state_.target);
  if (saved_) {
    state_.position = saved_->position;
    state_.tables = saved_->tables;
  }
  for (const auto& entry : state_.tables) {
    if (!is_being_copied || !is_being_copied(entry.first))
      ReconcileTable(warehouse_, state_, entry.first);
  }
  Survey();
}

void SyncRun::Survey() { SurveyTables(log_->ListTables(), state_); }

void SyncRun::FindUnloggedChanges() {
  for (const auto& [name, table] : state_.tables) {
    if (table.IsLive()) ReconcileTable(warehouse_, state_, name);
  }
  Survey();
  Save();
}

std::vector<std::string> SyncRun::TakeReloadRequests(const TableTest& is_being_copied) {
  const Store& store = warehouse_.store();
  std::vector<std::string> requests = RequestedReloads(store, state_.target);
  if (is_being_copied) std::erase_if(requests, is_being_copied);
  if (requests.empty()) return {};
  Survey();
  const auto is_named = [&](const std::string& name) {
    return std::ranges::count(requests, name) > 0;
  };
  std::vector<std::string> names;
  for (const auto& [name, table] : state_.tables) {
    if (!table.IsSetAside() &&
        (is_named(name) || (table.NeedsCopy() && is_named(kTablesThatNeedCopies))))
      names.push_back(name);
  }
  ReloadAtOnce(names);
  for (const std::string& request : requests) ForgetReloadRequest(store, state_.target, request);
  return names;
}

void SyncRun::ReloadAtOnce(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    SyncedTable& table = state_.tables.at(name);
    table.AwaitCopyAtOnce(table.phase == TablePhase::kWaiting ? table.reason
                                                              : "that was asked for");
  }
  Save();
}

void SyncRun::Commit(const LogBatch& batch) {
  if (batch.may_have_new_tables) Survey();
  if (!batch.tables.empty() || MovesPositions(batch, state_) || HasUnsavedWork()) CommitNow(batch);
  activity_.current_micros = std::max(activity_.current_micros, batch.current_micros);
  const auto has_ended = [](const auto& entry) { return !entry.second.end_reason.empty(); };
  if (std::ranges::any_of(batch.tables, has_ended)) Survey();
  Save();
}

void SyncRun::Save() {
  if (HasUnsavedWork()) CommitNow({});
  TellOfPhases();
}

bool SyncRun::HasUnsavedWork() const {
  return !saved_ || saved_->tables != state_.tables || saved_->source != state_.source ||
         saved_->position != state_.position ||
         saved_->choices.values() != state_.choices.values() || HasOldColumns();
}

bool SyncRun::HasOldColumns() const {
  return std::ranges::any_of(state_.tables, [](const auto& entry) {
    return entry.second.IsLive() && entry.second.renames;
  });
}

void SyncRun::CommitNow(const LogBatch& batch) {
  Report report = CommitLogBatch(*context_, batch, state_);
  saved_ = state_;
  Job::Current().TallyRows(report.rows);
  Tell(std::move(report));
}

std::vector<std::string> SyncRun::TablesToCopy(const TableTest& is_due) {
  std::vector<std::string> names;
  for (const auto& [name, table] : state_.tables) {
    if (table.NeedsCopy() && is_due(name)) names.push_back(name);
  }
  if (names.empty()) return names;
  CheckLogHas(*log_, state_.position);  // Another server may have taken the source's address.
  std::erase_if(names, [&](const std::string& name) {
    try {
      CheckTargetNames(state_, name);
      return false;
    } catch (const Error& error) {
      TakeCopy({.table = name, .failure = error});
      return true;
    }
  });
  Save();  // A copy is taken over only by the state that it was made for.
  std::erase_if(names, [&](const std::string& name) { return !state_.tables.contains(name); });
  return names;
}

void SyncRun::TakeCopy(const CopyOutcome& outcome) {
  const std::string& name = outcome.table;
  // The source may have lost the table since its copy began. The log then says so again.
  SyncedTable& table = state_.tables[name];
  if (!table.NeedsCopy()) table.AwaitCopy(table.reason);
  const std::int64_t copies = table.copies;
  ReconcileTable(warehouse_, state_, name);
  if (table.copies == copies && outcome.failure) {
    table.phase = TablePhase::kFailed;
    table.reason = Printable(outcome.failure->what());
    if (outcome.failure->kind() == ErrorKind::kTransient) table.phase = TablePhase::kWaiting;
    Survey();
    return;
  }
  Report report{.counters = {{"copied_rows", outcome.report.rows}}};
  const std::string target = state_.TargetOf(name).ToString();
  report.headline = fmt::format("{}: {} {}.", target, copies == 0 ? "copied" : "reloaded",
                                Counted(outcome.report.rows, "row"));
  if (outcome.replaced_snapshot)
    report.headline += fmt::format(" The old ones are in snapshot {}.", *outcome.replaced_snapshot);
  for (const std::string& note : outcome.report.notes)
    report.notes.push_back(fmt::format("{}: {}", target, note));
  Tell(std::move(report));
}

void SyncRun::Tell(Report report) {
  has_changed_tables_ |= report.Count("commits") > 0 || !report.headline.empty();
  total_.Add(report);
  report.fields = {{"lag_seconds", LagSeconds(state_, activity_)},
                   {"position", state_.position.text}};
  listener_.on_progress(report);
}

void SyncRun::TellOfPhases() {
  Report report;
  for (const auto& [name, table] : state_.tables) {
    const auto told = told_.find(name);
    if (told != told_.end() && told->second.phase == table.phase &&
        told->second.copies == table.copies)
      continue;
    if (const std::string note = NoteOnPhase(table); !note.empty())
      report.notes.push_back(Printable(state_.TargetOf(name).ToString()) + ": " + note);
    told_[name] = table;
  }
  if (!report.notes.empty()) Tell(std::move(report));
}

void SyncRun::Publish(SyncActivity activity) {
  const Store& store = warehouse_.store();
  const std::chrono::seconds period(store.files.IsOnMachine(store.control_folder) ? 1 : 5);
  const auto now = std::chrono::steady_clock::now();
  activity.is_following = activity_.is_following;
  activity.current_micros = std::max(activity.current_micros, activity_.current_micros);
  const bool is_news = activity.copying != activity_.copying || activity.error != activity_.error;
  activity_ = std::move(activity);
  if (!is_news && activity_.is_following && now < published_at_ + period) return;
  published_at_ = now;
  PublishActivity(store, state_.target, activity_);
  listener_.on_wait(state_, activity_);
}

Report SyncRun::Total() const {
  Report total = total_;
  total.target = SyncTargetName(state_.target);
  total.fields = SyncStateJson(state_, {.current_micros = activity_.current_micros});
  return total;
}

}  // namespace forage
