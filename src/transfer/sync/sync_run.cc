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
#include "transfer/table/table_output.h"
#include "transfer/transfer.h"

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
      activity_{.is_following = is_following},
      total_{.unit = "change",
             .counters = {{"inserts"}, {"updates"}, {"deletes"}, {"copied_rows"}, {"commits"}}} {
  const Store& store = warehouse.store();
  activity_.current_micros = ReadActivity(store, request.target).current_micros;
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
  log_->Check();
  if (goes_on && source != state_.source) {
    CheckSameSource();
  } else if (!goes_on) {  // Before the list, so that the log has every table that the list lacks.
    state_.current_micros = NowMicros();
    state_.position = log_->End();
  }
  const std::vector<std::string> listed = log_->ListTables();
  CheckChosenNames(request.choices, state_, listed);
  told_ = state_.tables;
  state_.source = source;
  state_.choices = choices;
  for (const auto& entry : told_) ReconcileTable(warehouse_, state_, entry.first);
  SurveyTables(listed, state_);
  if (!goes_on) RehearseCopies();
  for (const std::string& name : TablesMatching(request.reloads, state_))
    RequestReload(warehouse_.store(), state_.target, name);
}

// A server at another address may be a promoted replica, which only the log can tell.
void SyncRun::CheckSameSource() const {
  const std::string& source = input_->facts().name;
  std::string detail;
  try {
    if (HaveSamePath(source, state_.source)) return CheckLogHas(*log_, state_.position);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    detail = fmt::format(" ({})", error.text().cause);
  }
  throw Error({.place = SyncTargetName(state_.target),
               .cause = fmt::format("it is fed by {}, not by {}{}", state_.source, source, detail),
               .fix = "sync into another target, or drop this one's tables to start again"});
}

// A first run refuses what it can foresee before it copies anything.
void SyncRun::RehearseCopies() {
  for (const auto& [name, table] : state_.tables) {
    try {
      CheckTargetNames(state_, name);
      CheckOwnsTargets(warehouse_, state_, name);
      const ImportRequest request{state_.TargetOf(name), state_.choices.ShapeOf(name)};
      if (request.shape.partition_by.empty()) continue;
      NewTableOutput(request)->Rehearse(warehouse_, log_->Copy(name)->input(), {});
    } catch (const Error& error) {
      error.ThrowAt("table " + Printable(name));
    }
  }
}

void SyncRun::Resume(const std::function<bool(const std::string&)>& is_being_copied) {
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
  SurveyTables(log_->ListTables(), state_);
}

void SyncRun::FindDrift() {
  for (const auto& [name, table] : state_.tables) {
    if (table.IsLive()) ReconcileTable(warehouse_, state_, name);
  }
}

void SyncRun::TakeReloadRequests() {
  const Store& store = warehouse_.store();
  for (const std::string& name : RequestedReloads(store, state_.target)) {
    const auto found = state_.tables.find(name);
    if (found != state_.tables.end() && found->second.IsLive()) {
      found->second.AwaitCopy("that was asked for");
      Save();
    }
    ForgetReloadRequest(store, state_.target, name);
  }
}

void SyncRun::Commit(const LogBatch& batch) {
  if (batch.may_have_new_tables) SurveyTables(log_->ListTables(), state_);
  if (!batch.tables.empty() || MovesPositions(batch, state_) || HasUnsavedWork()) CommitNow(batch);
  activity_.current_micros = std::max(activity_.current_micros, batch.current_micros);
  const auto has_ended = [](const auto& entry) { return !entry.second.end_reason.empty(); };
  if (std::ranges::any_of(batch.tables, has_ended)) SurveyTables(log_->ListTables(), state_);
  Save();
}

void SyncRun::Save() {
  if (HasUnsavedWork()) CommitNow({});
  TellOfPhases();
}

bool SyncRun::HasUnsavedWork() const {
  return !saved_ || saved_->tables != state_.tables || saved_->source != state_.source ||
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

std::vector<std::string> SyncRun::TablesToCopy(
    const std::function<bool(const std::string&)>& is_due) {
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
    SurveyTables(log_->ListTables(), state_);
    return;
  }
  Report report{.counters = {{"copied_rows", outcome.report.rows}}};
  const std::string target = state_.TargetOf(name).ToString();
  report.headline = fmt::format("{}: {} {}.", target, copies == 0 ? "copied" : "reloaded",
                                Counted(outcome.report.rows, "row"));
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
