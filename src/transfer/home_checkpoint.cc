#include "transfer/home_checkpoint.h"

#include <fmt/format.h>

#include "base/text.h"
#include "connectors/interface/bookmark.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

bool IsOfJob(const InputFacts& input) { return input.increment && !input.increment->job.empty(); }

Path HomeCheckpointFile(const Store& store, const OutputFacts& output, const InputFacts& input) {
  if (IsOfJob(input)) return JobBookmarkFile(store, input.increment->job);
  const std::string_view kind = input.IsStream()                             ? "offsets"
                                : input.checkpoint == CheckpointKind::kFiles ? "files"
                                                                             : "bookmark";
  return BookmarksFolder(store) /
         fmt::format("outside-{}-{:016x}", kind, StableHash(output.identity));
}

}  // namespace

HomeCheckpoint::HomeCheckpoint(Warehouse& warehouse, Output& output, const InputFacts& input)
    : store_(warehouse.store()),
      input_(input),
      is_outside_(output.facts().checkpoints == OutputFacts::Checkpoints::kInHome),
      is_active_(is_outside_ && input.checkpoint != CheckpointKind::kNone),
      file_(HomeCheckpointFile(store_, output.facts(), input)) {
  if (!is_active_) return;
  const Resource resource =
      IsOfJob(input) ? "job " + input.increment->job : "the checkpoint " + file_.Name();
  locks_ = AcquireLocks(store_, {resource}, "a copy to " + output.facts().name);
  SettleInterruptedRun(warehouse, output);
  stored_ = ReadCheckpoint(store_.files, file_);
}

Path HomeCheckpoint::Beside(std::string_view suffix) const {
  return file_.Parent() / fmt::format("{}.{}", file_.Name(), suffix);
}

void HomeCheckpoint::SettleInterruptedRun(Warehouse& warehouse, Output& output) {
  const std::optional<StoredCheckpoint> next = ReadCheckpoint(store_.files, Beside("next"));
  if (!next) return;
  key_ = next->header.at("commit_key");
  if (output.WasCommitted(warehouse, key_)) return Confirm();
  // An overwrite may have committed without its key, and the old checkpoint would then double rows.
  if (next->header.at("replaces_rows")) store_.files.Remove(file_);
  store_.files.Remove(Beside("next"));
}

void HomeCheckpoint::Publish(const Checkpoint& checkpoint, const Path& to) {
  const Path draft = Beside("draft");
  store_.files.MakeFolders(draft.Parent());
  store_.files.Remove(draft);
  WriteCheckpoint(store_.files, draft, checkpoint);
  store_.files.Replace(draft, to);
  store_.files.Sync(to.Parent());
}

void HomeCheckpoint::Confirm() {
  store_.files.Replace(Beside("next"), file_);
  store_.files.Sync(file_.Parent());
  ForgetPrivateKey(store_, key_);
}

void HomeCheckpoint::SetByHand(nlohmann::json header) {
  Publish({std::move(header)}, file_);
  stored_ = ReadCheckpoint(store_.files, file_);
}

std::string HomeCheckpoint::KeyOfCommit(const std::string& once) {
  return key_ = once.empty() && is_active_ ? NewPrivateKey() : once;
}

void HomeCheckpoint::Resume(ReadPlan& plan) {
  if (!is_active_) return;
  if (IsOfJob(input_)) {
    if (!input_.increment->restarts) plan.checkpoint = stored_;
    return;
  }
  TargetFacts& target = plan.target;
  const bool had_rows = stored_ && stored_->header.value("has_given_rows", false);
  if (target.is_reloaded || (had_rows && !target.exists)) return;
  plan.checkpoint = stored_;
  has_given_rows_ = had_rows;
  target.has_lost_rows = had_rows && !target.holds_rows;
  if (input_.checkpoint != CheckpointKind::kBookmark) return;  // It has ways of its own to go on.

  if (target.has_lost_rows || (!stored_ && target.holds_rows && !plan.takes_changes)) {
    throw Error(
        {target.name,
         stored_ ? "the table has a bookmark, but has been emptied"
                 : "the table holds rows, and has no bookmark to say which",
         "reload it once with --mode overwrite, or say where to go on with 'forage bookmark "
         "URL --set VALUE'"});
  }
}

void HomeCheckpoint::Prepare(const std::optional<Checkpoint>& reached, const TargetFacts& target,
                             std::int64_t rows) {
  // The bookmark of earlier copies will no longer describe the rows.
  if (is_outside_ && !is_active_ && target.is_reloaded) {
    for (const Path& file : {Beside("next"), file_}) store_.files.Remove(file);
  }
  if (!is_active_ || !reached || !reached->has_moved) return;
  Checkpoint next = *reached;
  next.header.update({{"commit_key", key_},
                      {"replaces_rows", target.is_reloaded},
                      {"has_given_rows", has_given_rows_ || rows > 0}});
  is_pending_ = true;
  Publish(next, Beside("next"));
}

void HomeCheckpoint::Discard() {
  try {
    if (is_pending_) store_.files.Remove(Beside("next"));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next run settles it.
  }
}

void HomeCheckpoint::Committed(Report& report) {
  try {
    is_pending_ ? Confirm() : ForgetPrivateKey(store_, key_);
  } catch (const Error& error) {
    report.notes.push_back(fmt::format("The next run will move the checkpoint: {}", error.what()));
  }
}

}  // namespace forage
