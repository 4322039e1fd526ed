#include "commit/journal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/console.h"
#include "base/error.h"
#include "base/text.h"
#include "commit/readers.h"
#include "commit/receipts.h"
#include "commit/swaps.h"
#include "commit/trash.h"
#include "storage/copying_name.h"
#include "storage/sync_together.h"

namespace forage {
namespace {

// In the order in which a record is renamed, so that a rename during a search cannot hide it.
constexpr std::array kCommitStates = {CommitState::kIntended, CommitState::kMoved,
                                      CommitState::kUndoing, CommitState::kDone};

constexpr std::string_view kSwapListSuffix = "swaps";

Path WithSuffix(const Path& stem, std::string_view suffix) {
  return stem.Parent() / fmt::format("{}.{}", stem.Name(), suffix);
}

// Whether an entry that we do not hold may be changing the resources. Its record can be renamed
// under us, so that a failed read counts as a yes.
bool MayInvolve(const JournalEntry& entry, const std::vector<Resource>& resources) {
  if (resources.empty()) return false;
  try {
    const std::optional<CommitState> state = entry.State();
    if (!state) return false;
    const Intent header = entry.ReadHeader(*state);
    // An append is not over until its record has become a receipt.
    if (state == CommitState::kDone && header.token.empty()) return false;
    return std::ranges::find_first_of(header.resources, resources) != header.resources.end();
  } catch (const Error&) {
    return true;
  }
}

// Someone may have removed a staging folder by hand, as on a full disk. Running the steps without
// it, in either direction, would remove live files and put nothing in their place.
bool LostItsStagedFiles(const Store& store, const JournalEntry& entry, const Intent& intent) {
  const std::vector<Path> roots = entry.StagingRoots();
  const auto is_there = [&](const Path& root) { return store.files.Exists(root); };
  const auto missing = std::ranges::find_if_not(roots, is_there);
  if (missing == roots.end()) return false;
  if (std::ranges::any_of(roots, is_there)) {
    throw Error({.place = store.files.MachinePath(*missing),
                 .cause = "this staging folder is gone, so the commit cannot be finished",
                 .fix = fmt::format("put it back, or give the commit up by removing every {}{}",
                                    kStagingPrefix, intent.id)});
  }
  PrintMessage(fmt::format(
      "Warning: gave up the commit of an interrupted command, whose staged files are gone: {}. "
      "Check {}, which it may have changed in part.",
      intent.description, Join(intent.resources, ", ")));
  return true;
}

// Returns why the commit cannot be finished, if another program's has got in its way.
std::optional<LostCommit> ApplyAgain(const Store& store, const Intent& intent) {
  try {
    return ApplyUnlessLost(store, intent);
  } catch (const SwapInDoubt& doubt) {
    throw Error(
        {.place = intent.description,
         .cause = doubt.what(),
         .fix = fmt::format("rename {}.moved to .done if the table has the commit's rows, "
                            "or else to .undo",
                            store.files.MachinePath(JournalEntry::Folder(store) / intent.id))});
  } catch (const Error& error) {
    if (!store.catalog.IsShared()) throw;
    const Path record = JournalEntry::Folder(store) / intent.id;
    throw Error(
        {.place = intent.description,
         .cause = error.what(),
         .fix = fmt::format("if the catalog will never take this commit, rename {}.moved to "
                            ".done, and mend {} by hand",
                            store.files.MachinePath(record), Join(intent.resources, ", "))});
  }
}

void GiveUp(const Store& store, JournalEntry& entry, const Intent& intent, const LostCommit& lost) {
  entry.Advance(CommitState::kMoved, CommitState::kUndoing);
  if (lost.is_proven) RemoveSwapFolders(store.files, intent.swap_folders);
  UndoSteps(store.files, intent.steps);
  PrintMessage(fmt::format("Warning: gave up the commit of an interrupted command: {}: {}",
                           intent.description, lost.reason));
}

void Settle(const Store& store, JournalEntry& entry) {
  entry.RemoveDraft();  // First, so that a writer which has only stalled cannot commit afterwards.
  const std::optional<CommitState> state = entry.State();
  if (!state) return;
  const Intent intent = entry.ReadIntent(*state);
  const bool has_steps_left = state == CommitState::kIntended || state == CommitState::kUndoing;
  if (has_steps_left && LostItsStagedFiles(store, entry, intent)) return entry.RemoveRecord(*state);
  if (state == CommitState::kUndoing) return UndoSteps(store.files, intent.steps);
  if (state == CommitState::kIntended) {
    FinishSteps(store.files, intent.steps);
    entry.Advance(CommitState::kIntended, CommitState::kMoved);
  }
  if (state != CommitState::kDone) {
    if (const auto lost = ApplyAgain(store, intent)) return GiveUp(store, entry, intent, *lost);
    entry.Advance(CommitState::kMoved, CommitState::kDone);
  }
  PrintMessage("Finished the commit of an interrupted command: " + intent.description);
}

}  // namespace

JournalEntry::JournalEntry(const Store& store, const std::string& id,
                           std::unique_ptr<FileLock> lock)
    : store_(store), files_(store.files), stem_(Folder(store) / id), lock_(std::move(lock)) {}

Path JournalEntry::LockFile(const Store& store, const std::string& id) {
  return WithSuffix(Folder(store) / id, "staging");
}

Path JournalEntry::RecordFile(CommitState state) const {
  constexpr auto kSuffixes = std::to_array({"intent", "moved", "undo", "done"});
  return WithSuffix(stem_, kSuffixes[static_cast<int>(state)]);
}

void JournalEntry::ListStagingRoot(const Path& folder) {
  const Path list = WithSuffix(stem_, "staging");
  files_.Append(list, folder.ToString() + '\0');
  if (std::exchange(has_listed_root_, true)) return files_.Sync(list);
  SyncTogether(files_, {list, list.Parent()});
}

// A power cut may lose the list. That leaves only orphans, and saves two syncs for each table.
void JournalEntry::ListSwapFolder(const Path& folder) {
  const Path list = WithSuffix(stem_, kSwapListSuffix);
  files_.Append(list, folder.ToString() + '\0');
  if (!files_.IsOnMachine(list)) files_.Sync(list);
}

Path JournalEntry::DraftFile() const { return WithSuffix(stem_, "draft"); }

std::int64_t JournalEntry::WriteDraft(const Intent& intent) {
  const Path draft = DraftFile();
  std::int64_t bytes = 0;
  WriteIntent(intent, [&](std::string_view piece) {
    files_.Append(draft, piece);
    bytes += std::ssize(piece);
  });
  files_.Sync(draft);
  return bytes;
}

void JournalEntry::RemoveDraft() { files_.Remove(DraftFile()); }

void JournalEntry::Record() {
  files_.Replace(DraftFile(), RecordFile(CommitState::kIntended));
  files_.Sync(stem_.Parent());
}

void JournalEntry::Advance(CommitState from, CommitState to) {
  // From here on a swap may be made, so only proof of the contrary removes its folders.
  const Path list = WithSuffix(stem_, kSwapListSuffix);
  const bool removes_list = to == CommitState::kMoved && files_.Exists(list);
  if (removes_list) files_.Remove(list);
  // S3 copies, so an interrupted change of state may have left a second record. The earlier counts.
  for (const CommitState later : kCommitStates) {
    if (later > from && later != to && !files_.IsOnMachine(stem_)) files_.Remove(RecordFile(later));
  }
  files_.Replace(RecordFile(from), RecordFile(to));
  // If a power cut takes kMoved back, recovery only finds again that the steps have been run.
  if (to != CommitState::kMoved || removes_list || !files_.IsOnMachine(stem_))
    files_.Sync(stem_.Parent());
}

void JournalEntry::ReplaceRecord(const Intent& intent) {
  WriteDraft(intent);
  files_.Replace(DraftFile(), RecordFile(CommitState::kMoved));
  files_.Sync(stem_.Parent());
}

std::optional<CommitState> JournalEntry::State() const {
  for (const CommitState state : kCommitStates) {
    if (files_.Exists(RecordFile(state))) return state;
  }
  return std::nullopt;
}

Intent JournalEntry::ReadIntent(CommitState state) const {
  const std::string text = files_.ReadAll(RecordFile(state));
  try {
    Intent intent = ParseIntent(text);
    intent.id = stem_.Name();
    return intent;
  } catch (const Error& error) {
    error.ThrowAt(files_.MachinePath(RecordFile(state)));
  }
}

Intent JournalEntry::ReadHeader(CommitState state) const {
  const std::string text = files_.ReadAll(RecordFile(state));
  return ParseIntent(std::string_view(text).substr(0, text.find('\n')));
}

void JournalEntry::RemoveRecord(CommitState state) {
  files_.Remove(RecordFile(state));
  files_.Sync(stem_.Parent());
}

std::vector<Path> JournalEntry::StagingRoots() const { return ListedFolders("staging"); }

std::vector<Path> JournalEntry::ListedFolders(std::string_view suffix) const {
  std::vector<Path> roots;
  for (const std::string& text : Split(files_.ReadAll(WithSuffix(stem_, suffix)), '\0')) {
    // The last may have been cut off, before its folder was made.
    if (text.ends_with(stem_.Name())) roots.push_back(Path::Parse(text));
  }
  return roots;
}

void JournalEntry::Clear() {
  // An undo that ran again once the staged files were gone would take live files for them.
  const std::optional<CommitState> state = State();
  if (state == CommitState::kUndoing) RemoveRecord(CommitState::kUndoing);
  if (trash_draft_) SettleTrashDraft(store_, *trash_draft_, state == CommitState::kDone);
  if (state == CommitState::kDone) ConfirmNotice(store_, stem_.Name());
  for (const Path& root : StagingRoots()) {
    files_.Remove(root);
    if (files_.Exists(root.Parent())) files_.Sync(root.Parent());
  }
  RemoveDraft();
  if (const Path list = WithSuffix(stem_, kSwapListSuffix); files_.Exists(list)) {
    if (state != CommitState::kDone) RemoveSwapFolders(files_, ListedFolders(kSwapListSuffix));
    files_.Remove(list);
    files_.Sync(stem_.Parent());
  }
  if (state == CommitState::kDone) {
    const Intent header = ReadHeader(*state);
    if (!header.token.empty()) KeepAsReceipt(store_, header, RecordFile(*state));
  }
  files_.Remove(WithSuffix(stem_, "staging"));
  files_.Remove(RecordFile(CommitState::kDone));
}

void Recover(const Store& store, const std::vector<Resource>& needed) {
  std::set<std::string> ids;
  std::vector<Path> pieces;
  for (const FileInfo& file : store.files.List(JournalEntry::Folder(store))) {
    const std::string name = file.path.Name();
    if (name.starts_with(kCopyingPrefix)) pieces.push_back(file.path);
    if (!IsHiddenName(name)) ids.insert(Split(name, '.').front());
  }
  for (std::size_t entries_left = ids.size(); const std::string& id : ids) {
    const JournalEntry unheld(store, id, nullptr);
    const Path lock_file = JournalEntry::LockFile(store, id);
    try {
      std::unique_ptr<FileLock> lock = store.files.TryLock(lock_file, LockMode::kExclusive);
      if (!lock) {
        if (!MayInvolve(unheld, needed)) continue;
        lock = AwaitLock(store, lock_file, LockMode::kExclusive, needed.front(),
                         [] { return "the recovery of an interrupted commit"; });
      }
      JournalEntry entry(store, id, std::move(lock));
      entry.trash_draft() = FindTrashDraft(store, id);
      Settle(store, entry);
      entry.Clear();
      // A piece of an upload does not name its entry, so it may be a live writer's until then.
      if (--entries_left > 0) continue;
      for (const Path& piece : pieces) store.files.Remove(piece);
    } catch (const Error& error) {
      const Error failure = error.At("while clearing up after an interrupted command");
      if (MayInvolve(unheld, needed)) throw Error(failure);
      if (needed.empty()) PrintMessage(fmt::format("Warning: {}", failure.what()));
    }
  }
}

}  // namespace forage
