#include "commit/journal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/console.h"
#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

Path WithSuffix(const Path& stem, std::string_view suffix) {
  return stem.Parent() / fmt::format("{}.{}", stem.Name(), suffix);
}

// Whether an entry that we do not hold may be changing the resources. Its record can be renamed
// under us, so that a failed read counts as a yes.
bool MayInvolve(const JournalEntry& entry, const std::vector<Resource>& resources) {
  if (resources.empty()) return false;
  try {
    const std::optional<CommitState> state = entry.State();
    if (!state || state == CommitState::kDone) return false;
    const std::vector<Resource> changed = entry.ReadIntent(*state).resources;
    return std::ranges::find_first_of(changed, resources) != changed.end();
  } catch (const Error&) {
    return true;
  }
}

void Settle(const Store& store, JournalEntry& entry) {
  if (const std::optional<CommitState> state = entry.State()) {
    const Intent intent = entry.ReadIntent(*state);
    if (state == CommitState::kUndoing) {
      UndoSteps(store.files, intent.steps);
      entry.Clear();
      return;
    }
    if (state == CommitState::kIntended) {
      FinishSteps(store.files, intent.steps);
      store.catalog.Apply(intent.changes);
      entry.Advance(CommitState::kIntended, CommitState::kDone);
    }
    store.recovered_tokens->insert(intent.token);
    PrintMessage("Finished the commit of an interrupted command: " + intent.description);
  }
  entry.Clear();
}

}  // namespace

JournalEntry::JournalEntry(const Store& store, const std::string& id,
                           std::unique_ptr<FileLock> lock)
    : files_(store.files), stem_(Folder(store) / id), lock_(std::move(lock)) {}

Path JournalEntry::LockFile(const Store& store, const std::string& id) {
  return WithSuffix(Folder(store) / id, "staging");
}

Path JournalEntry::RecordFile(CommitState state) const {
  constexpr auto kSuffixes = std::to_array({"intent", "undo", "done"});
  return WithSuffix(stem_, kSuffixes[static_cast<int>(state)]);
}

void JournalEntry::ListStagingRoot(const Path& folder) {
  const Path list = WithSuffix(stem_, "staging");
  files_.Append(list, folder.ToString() + '\0');
  files_.Sync(list);
  files_.Sync(list.Parent());
}

void JournalEntry::Record(const Intent& intent) {
  const Path draft = WithSuffix(stem_, "draft");
  WriteIntent(intent, [&](std::string_view piece) { files_.Append(draft, piece); });
  files_.Sync(draft);
  files_.Rename(draft, RecordFile(CommitState::kIntended));
  files_.Sync(draft.Parent());
}

void JournalEntry::Advance(CommitState from, CommitState to) {
  files_.Rename(RecordFile(from), RecordFile(to));
  files_.Sync(stem_.Parent());
}

std::optional<CommitState> JournalEntry::State() const {
  // In the order in which a record is renamed, so that a rename meanwhile cannot hide it.
  for (const auto state : {CommitState::kIntended, CommitState::kUndoing, CommitState::kDone}) {
    if (files_.Exists(RecordFile(state))) return state;
  }
  return std::nullopt;
}

Intent JournalEntry::ReadIntent(CommitState state) const {
  const std::string text = files_.ReadAll(RecordFile(state));
  try {
    return ParseIntent(text);
  } catch (const Error& error) {
    throw error.At(files_.MachinePath(RecordFile(state)));
  }
}

void JournalEntry::Clear() {
  // An undo that ran again once the staged files were gone would take live files for them.
  if (State() == CommitState::kUndoing) {
    files_.Remove(RecordFile(CommitState::kUndoing));
    files_.Sync(stem_.Parent());
  }
  const Path list = WithSuffix(stem_, "staging");
  std::vector<std::string> roots = Split(files_.ReadAll(list), '\0');
  roots.pop_back();  // Empty, or cut off before its folder was made.
  for (const std::string& text : roots) {
    if (!text.ends_with(stem_.Name())) continue;
    const Path root = Path::Parse(text);
    files_.Remove(root);
    if (files_.Exists(root.Parent())) files_.Sync(root.Parent());
  }
  files_.Remove(WithSuffix(stem_, "draft"));
  files_.Remove(list);
  // Last, so that a rerun after a kill learns for as long as possible that this commit was made.
  files_.Remove(RecordFile(CommitState::kDone));
}

void Recover(const Store& store, const std::vector<Resource>& needed) {
  std::set<std::string> ids;
  for (const FileInfo& file : store.files.List(JournalEntry::Folder(store))) {
    ids.insert(Split(file.path.Name(), '.').front());
  }
  for (const std::string& id : ids) {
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
      Settle(store, entry);
    } catch (const Error& error) {
      const Error failure = error.At("while clearing up after an interrupted command");
      if (MayInvolve(unheld, needed)) throw Error(failure);
      if (needed.empty()) PrintMessage(fmt::format("Warning: {}", failure.what()));
    }
  }
}

}  // namespace forage
