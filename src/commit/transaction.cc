#include "commit/transaction.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/old_cluster.h"
#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "commit/readers.h"
#include "commit/receipts.h"
#include "commit/swaps.h"
#include "commit/trash.h"
#include "commit/trash_folder.h"
#include "storage/sync_together.h"

namespace forage {
namespace {

Locks LockForWriting(const Store& store, const std::vector<Resource>& resources,
                     const Transaction::Options& options) {
  CheckMayWrite();
  store.receipts->AwaitRunWith(store, options.token);
  return AcquireLocks(store, resources, options.description);
}

Transaction::Options WithFrontsToken(const Store& store, Transaction::Options options) {
  if (!options.token.empty())
    options.token = store.receipts->token_override.value_or(options.token);
  return options;
}

std::string NewTransactionId() {
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  return ReplaceAll(fmt::format("{:%Y%m%dT%H%M%S}-{:08x}", now, std::random_device()()), ".", "");
}

// It only shows readers which paths are changing, and is never committed.
Intent IntentToTouch(const std::vector<Path>& paths, std::string description) {
  Intent intent{.description = std::move(description)};
  for (const Path& path : paths) intent.steps.push_back({.to = path});
  return intent;
}

}  // namespace

bool HasReaders(const Store& store, const std::vector<Path>& paths) {
  return !Audience(store, IntentToTouch(paths, "")).empty();
}

Transaction::Transaction(const Store& store, std::vector<Resource> resources, Options options)
    : store_(store),
      options_(WithFrontsToken(store, std::move(options))),
      reserve_(store, options_.frees_space),
      writer_locks_(LockForWriting(store, resources, options_)),
      intent_{.id = NewTransactionId(),
              .description = Printable(options_.description),
              .resources = std::move(resources)} {
  Recover(store_, intent_.resources);
  for (const Resource& resource : intent_.resources) {
    if (const auto table = TableOfResource(resource)) store_.catalog.CheckMayChange(*table);
  }
  if (WasCommitted(store_, options_.statement_key) ||
      (!options_.once.empty() &&
       WasCommitted(store_, options_.once, TableOfResource(intent_.resources.at(0)).value()))) {
    throw AlreadyCommitted();
  }
  if (!options_.batch.empty()) store_.receipts->BeginBatch(store_, options_.batch);
  store_.receipts->Check(store_, options_.token, options_.batch);
  if (IsTrashDueForExpiry(store_)) ExpireTrash(store_);
  store_.files.MakeFolders(JournalEntry::Folder(store_));
  entry_ = std::make_unique<JournalEntry>(
      store_, id(),
      AwaitLock(store_, JournalEntry::LockFile(store_, id()), LockMode::kExclusive, "the journal",
                [] { return "another forage command"; }));
}

Transaction::~Transaction() {
  if (is_left_to_recovery_ || store_.files.HasLostLock()) return;
  try {
    if (!may_have_swapped_) DiscardSwaps();
    entry_->Clear();
  } catch (const std::exception& error) {
    PrintMessage(fmt::format("Warning: the next command must clear up: {}", error.what()));
  }
  if (sweeps_readers_) SweepReaders(store_);
}

Path Transaction::StagingRootIn(const Path& folder) {
  Path root = folder / (std::string(kStagingPrefix) + id());
  if (!staged_in_.contains(folder)) {
    entry_->ListStagingRoot(root);
    store_.files.MakeFolders(folder);
    store_.files.MakeFolder(root);
    staged_in_.insert(folder);
  }
  return root;
}

Path Transaction::NewNameIn(const Path& staging_root) {
  return staging_root / std::to_string(names_used_++);
}

Path Transaction::NewStagingFolder(const Path& target) {
  // As near to the target as can be, since a rename cannot cross disks.
  Path nearest = target;
  std::optional<FileInfo> found;
  while (!(found = store_.files.Stat(nearest)) && !nearest.IsRoot()) nearest = nearest.Parent();
  if (found && !found->is_folder) {
    throw Error({.place = nearest.ToString(), .cause = "this is a file, and a folder is needed"});
  }
  Path folder = NewNameIn(StagingRootIn(nearest));
  store_.files.MakeFolder(folder);
  return folder;
}

// Only a commit needs them to last, and one sync of a root serves for all that it holds.
void Transaction::SyncStagingFolders() {
  std::vector<Path> folders(staged_in_.begin(), staged_in_.end());
  for (const Path& folder : staged_in_) folders.push_back(StagingRootIn(folder));
  SyncTogether(store_.files, folders);
}

bool Transaction::WillExist(const Path& path) const {
  // The latest step on the path or on a folder above it decides.
  std::optional<std::size_t> latest;
  for (Path above = path;; above = above.Parent()) {
    if (const auto step = last_steps_.find(above); step != last_steps_.end()) {
      latest = std::max(latest.value_or(0), step->second);
    }
    if (above.IsRoot()) break;
  }
  if (!latest) return store_.files.Exists(path);
  const auto& [from, to] = intent_.steps[*latest];
  if (to == path) return true;
  return from && to.Contains(path) &&
         store_.files.Exists(*from / path.absolute().substr(to.absolute().size()));
}

void Transaction::MakeFolder(const Path& folder) {
  if (WillExist(folder)) return;
  MakeFolder(folder.Parent());
  last_steps_[folder] = intent_.steps.size();
  intent_.steps.push_back({.to = folder});
}

void Transaction::PlanRename(const Path& from, const Path& to) {
  // Recovery tells a finished rename by its filled target, so no step may empty one again.
  const auto earlier = last_steps_.find(from);
  if (earlier != last_steps_.end() && intent_.steps[earlier->second].from) {
    throw Error({.place = from.ToString(),
                 .cause = "one statement replaces this path twice",
                 .fix = "write to it in separate statements"});
  }
  last_steps_[from] = last_steps_[to] = intent_.steps.size();
  intent_.steps.push_back({from, to});
}

void Transaction::Move(const Path& from, const Path& to) {
  if (WillExist(to)) throw Error({.place = to.ToString(), .cause = "this path exists already"});
  MakeFolder(to.Parent());
  PlanRename(from, to);
}

void Transaction::Remove(const Path& path) {
  if (!WillExist(path)) return;
  // It moves into a staging root, where it can be taken back until the commit is done.
  Path above = path.Parent();
  while (!staged_in_.contains(above) && !above.IsRoot()) above = above.Parent();
  PlanRename(path, NewNameIn(StagingRootIn(staged_in_.contains(above) ? above : path.Parent())));
  removals_.push_back(intent_.steps.size() - 1);
}

void Transaction::Empty(const Path& folder) {
  for (const FileInfo& entry : store_.files.List(folder)) {
    if (!IsControlName(entry.path.Name())) Remove(entry.path);
  }
  emptied_.push_back(folder);
}

void Transaction::Change(CatalogChange change) { intent_.changes.push_back(std::move(change)); }

void Transaction::SkipTrash() { skips_trash_ = true; }

// A table's --once keys are renamed and dropped with it, and a new table starts with none.
void Transaction::PlanMarksOfChangedTables() {
  std::set<TableName> dropped;
  std::set<TableName> put;
  for (const CatalogChange& change : intent_.changes) {
    if (const auto* drop = std::get_if<DropTable>(&change)) dropped.insert(drop->name);
    if (const auto* each = std::get_if<PutTable>(&change)) {
      dropped.erase(each->table.name);
      put.insert(each->table.name);
    }
  }
  for (const TableName& name : put) {
    const Path marks = OnceMarksOf(store_, name);
    // A restore has planned to bring the marks back.
    if (!last_steps_.contains(marks) && WillExist(marks) && !store_.catalog.FindTable(name))
      Remove(marks);
  }
  for (const TableName& name : dropped) {
    const Path marks = OnceMarksOf(store_, name);
    if (!WillExist(marks)) continue;
    const bool is_rename =
        dropped.size() == 1 && put.size() == 1 && !store_.catalog.FindTable(*put.begin());
    is_rename ? Move(marks, OnceMarksOf(store_, *put.begin())) : Remove(marks);
  }
}

// Staged apart from the marks of the table, which this commit may remove.
void Transaction::PlanMark(const Path& mark) {
  Move(NewStagingFolder(store_.control_folder), mark);
}

void Transaction::PlanReceipts() {
  Receipts& receipts = *store_.receipts;
  if (options_.discards_rows && (!removals_.empty() || InvolvesIceberg(intent_.changes)) &&
      !receipts.HasRead(intent_.resources)) {
    std::set<Path> removed;
    for (const std::size_t step : removals_) removed.insert(*intent_.steps[step].from);
    for (const Path& receipt : receipts.VoidedBy(store_, removed, intent_.changes)) {
      StagingRootIn(store_.control_folder);
      Remove(receipt);
    }
  }
  if (options_.token.empty() ||
      (AddedPaths(store_, intent_).empty() && AppendingSwaps(intent_).empty())) {
    return;
  }
  intent_.token = options_.token;
  intent_.run = receipts.Open(store_);
}

bool Transaction::TryToKeepReadersOut(const std::vector<Path>& paths) {
  try {
    entry_->WriteDraft(IntentToTouch(paths, intent_.description));
  } catch (const Error&) {
    // A full disk must not stop a delete.
    if (!options_.frees_space || !store_.files.IsOnMachine(store_.control_folder)) throw;
  }
  if (!HasReaders(store_, paths)) return true;
  entry_->RemoveDraft();
  return false;
}

// Returns whether the commit has readers.
bool Transaction::NotifyReadersAndDraftTrash() {
  const Audience audience(store_, intent_);
  sweeps_readers_ = audience.found_entries();
  const TrashRequest request = {.skips_trash = skips_trash_,
                                .keeps_machine_files = keeps_trash_,
                                .has_readers = !audience.empty(),
                                .emptied = emptied_,
                                .label = trash_label_};
  audience.Notify(intent_,
                  DraftTrashEntry(store_, intent_, removals_, request, entry_->trash_draft()));
  return request.has_readers;
}

void Transaction::Commit() {
  PinDroppedTables();
  PlanSwaps();
  PlanMarksOfChangedTables();
  if (!options_.once.empty())
    PlanMark(NewOnceMark(store_, options_.once, TableOfResource(intent_.resources[0]).value()));
  if (!options_.statement_key.empty()) PlanMark(NewOnceMark(store_, options_.statement_key));
  PlanReceipts();
  SyncStagingFolders();
  reserve_.GrowFor(entry_->WriteDraft(intent_));  // From here on, new readers wait.
  const bool has_readers = NotifyReadersAndDraftTrash();
  CheckStillLocked(store_);
  ThrowIfCancelled();  // The last chance: from here on, finishing is quicker than undoing.
  try {
    entry_->Record();
    RunSteps(store_.files, intent_.steps);
    entry_->Advance(CommitState::kIntended, CommitState::kMoved);
    ApplyChanges();
  } catch (const std::exception& failure) {
    Abandon(failure);
  }
  try {
    entry_->Advance(CommitState::kMoved, CommitState::kDone);
    if (has_readers) {  // They need not wait until the caller lets go of this transaction.
      if (const auto& draft = entry_->trash_draft())
        SettleTrashDraft(store_, *draft, /*is_committed=*/true);
      ConfirmNotice(store_, id());
    }
  } catch (const Error&) {
    is_left_to_recovery_ = true;  // The commit stands, and replaying it changes nothing.
  }
  for (const auto& [name, swap] : swaps_) swap->Committed();
  if (reserve_.found_disk_full() && !skips_trash_ && !removals_.empty() &&
      store_.trash_hours.count() > 0) {
    PrintMessage(
        "The disk is full, and the trash keeps these files until 'forage restore --purge'.");
  }
}

// Called while `failure` is being handled.
void Transaction::Abandon(const std::exception& failure) {
  is_left_to_recovery_ = true;
  // After a partial commit, only a swap that is known to be lost ends the tries to finish it.
  const bool is_over = swapped_.empty() ? dynamic_cast<const CommitUnknown*>(&failure) == nullptr
                                        : !intent_.conflict.empty();
  try {
    if (is_over && !store_.files.HasLostLock()) {
      if (const std::optional<CommitState> state = entry_->State()) {
        entry_->Advance(*state, CommitState::kUndoing);
        UndoSteps(store_.files, intent_.steps);
      }
      is_left_to_recovery_ = false;
    }
  } catch (const Error& undo_failure) {
    PrintMessage(fmt::format("Warning: cannot undo the commit: {}", undo_failure.what()));
  }
  if (!is_left_to_recovery_ && !swapped_.empty()) throw CommittedInPart(swapped_, failure.what());
  if (!is_left_to_recovery_) {
    may_have_swapped_ = false;
    throw;
  }
  throw CommitUnknown({.cause = fmt::format("the commit stopped midway ({})", failure.what()),
                       .fix = "mend that, then run 'forage tables', which finishes or undoes it"});
}

}  // namespace forage
