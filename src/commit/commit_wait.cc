#include "commit/commit_wait.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "commit/journal.h"

namespace forage {
namespace {

bool HasLostItsWriter(const Store& store, const std::string& id) {
  try {
    const Path lock_file = JournalEntry::LockFile(store, id);
    return store.files.TryLock(lock_file, LockMode::kShared) != nullptr;
  } catch (const TransientError&) {
    throw;
  } catch (const Error&) {
    return false;  // A user who may not test the lock could not recover the commit either.
  }
}

// The query's threads get here, and must leave the command's own catalog alone.
void RecoverWithOwnCatalog(const Store& store, const std::vector<Resource>& needed) {
  const std::unique_ptr<Catalog> catalog = store.open_catalog();
  Recover(store.With(store.files, *catalog), needed);
}

// The draft comes first, as it is renamed to the record.
bool IsBeingPublished(const Store& store, const JournalEntry& entry) {
  return store.files.Exists(entry.DraftFile()) ||
         entry.State().value_or(CommitState::kDone) != CommitState::kDone;
}

// Nothing if the commit is not being published. It throws if the record is renamed meanwhile.
std::optional<Intent> ReadPublication(const Store& store, const JournalEntry& entry) {
  if (store.files.Exists(entry.DraftFile())) {
    const std::string draft = store.files.ReadAll(entry.DraftFile());
    try {
      return ParseIntent(draft);
    } catch (const Error&) {
      return std::nullopt;  // Its writer has yet to finish it, and will then find this reader.
    }
  }
  const CommitState state = entry.State().value_or(CommitState::kDone);
  if (state == CommitState::kDone) return std::nullopt;
  return entry.ReadIntent(state);
}

}  // namespace

void AwaitCommit(const Store& store, const Intent& commit, const std::vector<Resource>& needed,
                 const std::function<bool()>& is_over) {
  // Recovery passes over an entry whose lock another reader is testing, so one try is not enough.
  constexpr int kRecoveriesMax = 10;
  int recoveries = 0;
  const auto shared = std::ranges::find_first_of(commit.resources, needed);
  const bool shares_resource = shared != commit.resources.end();
  const Resource place = needed.empty() ? "the files" : shares_resource ? *shared : needed.front();
  const auto has_ended = [&] {
    if (is_over()) return true;
    if (!HasLostItsWriter(store, commit.id)) return false;
    if (++recoveries > kRecoveriesMax) {
      throw Error({.place = place,
                   .cause = "an interrupted commit cannot be finished",
                   .fix = "run 'forage tables', which says why"});
    }
    RecoverWithOwnCatalog(store, needed);
    return is_over();
  };
  Await(store, place, has_ended, [&]() -> std::string {
    if (!commit.resources.empty()) return WriterOf(store, commit.resources.front());
    return commit.description.empty() ? "another forage command" : commit.description;
  });
}

void AwaitPublications(const Store& store, const Footprint& footprint,
                       const std::vector<Resource>& needed) {
  std::set<std::string> ids;
  for (const FileInfo& file : store.files.List(JournalEntry::Folder(store))) {
    if (!IsHiddenName(file.path.Name())) ids.insert(Split(file.path.Name(), '.').front());
  }
  for (const std::string& id : ids) {
    const JournalEntry entry(store, id, nullptr);
    std::optional<Intent> commit;
    AwaitCommit(store, {.id = id}, needed, [&] {
      try {
        commit = ReadPublication(store, entry);
        return true;
      } catch (const TransientError&) {
        throw;
      } catch (const Error&) {
        return false;
      }
    });
    if (!commit || !footprint.Overlaps(Footprint::OfCommit(store, *commit))) continue;
    commit->id = id;
    AwaitCommit(store, *commit, needed, [&] { return !IsBeingPublished(store, entry); });
  }
}

}  // namespace forage
