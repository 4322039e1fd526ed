#include "commit/readers.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <random>
#include <ranges>

#include "base/cancellation.h"
#include "base/text.h"
#include "commit/journal.h"
#include "commit/trash.h"
#include "commit/undoing.h"
#include "storage/remote/remote_file_system.h"

namespace forage {
namespace {

// The folder holds these entries, of which only a notice has content:
//
//   READER.lock                   held while the reader lives
//   READER.reads.HASHES           its footprint
//   READER.missed.NUMBER.COMMIT   the commit has a notice for it
//   COMMIT.notice
//   COMMIT.finished
Path ReadersFolder(const Store& store) { return store.control_folder / "locks/readers"; }

Path ReadersEntry(const Store& store, std::string_view id, std::string_view rest) {
  return ReadersFolder(store) / fmt::format("{}.{}", id, rest);
}

// On a cluster these two take one request each, and an empty file would take several.
void MakeEmptyEntry(const Store& store, const Path& entry) {
  const auto* cluster = dynamic_cast<remote::RemoteFileSystem*>(&store.files);
  if (cluster == nullptr || entry.on_machine()) return store.files.Append(entry, "");
  cluster->server().MakeMark(entry);
}

void RemoveEmptyEntry(const Store& store, const Path& entry) {
  const auto* cluster = dynamic_cast<remote::RemoteFileSystem*>(&store.files);
  if (cluster == nullptr || entry.on_machine()) return store.files.Remove(entry);
  cluster->server().RemoveMark(entry);
}

// Whoever may take locks may use the folder too, whatever the umask of its first user.
void MakeLocalReadersFolder(const Store& store) {
  const Path folder = ReadersFolder(store);
  if (store.files.Exists(folder)) return;
  store.files.MakeFolders(folder);
  struct stat locks = {};
  if (stat(store.files.MachinePath(folder.Parent()).c_str(), &locks) != 0) return;
  const std::string name = store.files.MachinePath(folder);
  if (chown(name.c_str(), locks.st_uid, locks.st_gid) != 0)
    std::ignore = chown(name.c_str(), -1, locks.st_gid);
  chmod(name.c_str(), locks.st_mode & ~(S_IFMT | S_ISVTX));
}

struct ReadersListing {
  struct Reader {
    Footprint footprint;
    std::map<std::string, std::int64_t> missed;
    std::vector<Path> entries;  // But for its lock.
    std::int64_t modified_seconds = 0;
  };

  std::map<std::string, Reader> readers;
  std::set<std::string> commits;
  std::set<std::string> finished;
};

ReadersListing ListReaders(const Store& store) {
  ReadersListing listing;
  for (FileInfo& entry : store.files.List(ReadersFolder(store))) {
    std::vector<std::string> parts = Split(entry.path.Name(), '.');
    parts.resize(4);
    const std::string& kind = parts[1];
    if (kind == "notice" || kind == "finished") listing.commits.insert(parts[0]);
    if (kind == "finished") listing.finished.insert(parts[0]);
    if (kind != "lock" && kind != "reads" && kind != "missed") continue;
    ReadersListing::Reader& reader = listing.readers[parts[0]];
    reader.modified_seconds = entry.modified_seconds;
    if (kind != "lock") reader.entries.push_back(std::move(entry.path));
    if (kind == "reads") reader.footprint.AddText(parts[2]);
    if (kind == "missed") {
      reader.missed[parts[3]] = ParseInteger(parts[2]).value_or(0);
      reader.footprint.AddTrashItem(parts[3]);
    }
  }
  return listing;
}

// The folder that holds all that the commit moves without removing it, as RENAME and LOAD do.
std::vector<Path> DestinationOf(const Store& store, const Intent& intent) {
  std::map<bool, Path> by_side;  // Paths on the machine have no folder in common with the others.
  for (const auto& [from, to] : intent.steps) {
    if (!from || IsStaged(*from) || IsStaged(to) || store.control_folder.Contains(to)) continue;
    Path& common = by_side.try_emplace(to.on_machine(), to).first->second;
    while (!common.Contains(to)) common = common.Parent();
  }
  const auto folders = std::views::values(by_side);
  return {folders.begin(), folders.end()};
}

Intent NoticeOf(const Store& store, const Intent& intent, const std::map<Path, Path>& kept) {
  std::vector<Step> steps = intent.steps;
  for (Step& step : steps) {
    if (step.from && IsStaged(*step.from)) step.from.reset();
    if (const auto found = kept.find(step.to); found != kept.end()) step.to = found->second;
  }
  Intent notice{.description = intent.description, .resources = intent.resources};
  notice.steps = WithRealPaths(store.files, std::move(steps));
  for (const CatalogChange& change : intent.changes) {
    const auto* drop = std::get_if<DropTable>(&change);
    if (drop != nullptr && !IsTemporaryDatabase(drop->name.database))
      notice.changes.push_back(change);
  }
  std::ranges::move(ChangesThatUndo(store.catalog, intent.changes),
                    std::back_inserter(notice.changes));
  return notice;
}

// On a cluster, testing a lock takes three requests. A young reader with no notices can wait.
bool IsWorthTesting(const Store& store, const ReadersListing::Reader& reader) {
  constexpr std::int64_t kYoungSeconds = 600;
  return store.files.IsOnMachine(store.control_folder) || !reader.missed.empty() ||
         std::time(nullptr) - reader.modified_seconds > kYoungSeconds;
}

void RemoveReaderIfDead(const Store& store, const std::string& id,
                        const std::vector<Path>& entries) {
  const Path lock_file = ReadersEntry(store, id, "lock");
  const auto lock = store.files.TryLock(lock_file, LockMode::kExclusive);
  if (!lock) return;
  for (const Path& entry : entries) RemoveEmptyEntry(store, entry);
  store.files.Remove(lock_file);
}

// For clearing up that a later command can do as well, such as one with more rights.
void TryToClearUp(const auto& action) noexcept {
  try {
    action();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace

std::chrono::milliseconds NoticePeriod(const Store& store) {
  return std::chrono::milliseconds(store.files.IsOnMachine(store.control_folder) ? 5 : 200);
}

ReaderRegistration::ReaderRegistration(const Store& store, const Footprint& footprint)
    : store_(store) {
  const bool is_local = store.files.IsOnMachine(store.control_folder);
  if (is_local) MakeLocalReadersFolder(store);
  // A sweep may take a new lock file for a dead reader's before this one has locked it.
  while (!lock_) {
    std::random_device random;
    id_ = fmt::format("{:08x}{:08x}", random(), random());
    lock_ = store.files.TryLock(ReadersEntry(store, id_, "lock"), LockMode::kShared);
  }
  // Other users must be able to test the lock.
  if (is_local) chmod(store.files.MachinePath(ReadersEntry(store, id_, "lock")).c_str(), 0666);
  for (const std::string& text : footprint.ToTexts()) {
    entries_.push_back(ReadersEntry(store, id_, "reads." + text));
    MakeEmptyEntry(store, entries_.back());
  }
}

ReaderRegistration::~ReaderRegistration() {
  TryToClearUp([&] {
    if (store_.files.HasLostLock()) return;
    for (const Path& entry : entries_) RemoveEmptyEntry(store_, entry);
    if (store_.files.IsOnMachine(store_.control_folder))
      store_.files.Remove(ReadersEntry(store_, id_, "lock"));
  });
}

Inbox ReaderRegistration::ReadInbox() const {
  ReadersListing listing = ListReaders(store_);
  if (listing.readers[id_].entries.size() < entries_.size()) {
    throw Error({.place = store_.files.MachinePath(ReadersFolder(store_)),
                 .cause = "this query's entry was removed, so its files may have been replaced",
                 .fix = "run it again"});
  }
  return {std::move(listing.readers[id_].missed), std::move(listing.finished)};
}

Intent ReadNotice(const Store& store, const std::string& commit_id) {
  Intent notice = ParseIntent(store.files.ReadAll(ReadersEntry(store, commit_id, "notice")));
  notice.id = commit_id;
  return notice;
}

Audience::Audience(const Store& store, const Intent& intent) : store_(store) {
  ReadersListing listing = ListReaders(store);
  found_entries_ = !listing.readers.empty() || !listing.commits.empty();
  if (listing.readers.empty()) return;
  const Footprint changed = Footprint::OfCommit(store, intent);
  for (auto& [id, reader] : listing.readers) {
    if (!reader.footprint.Overlaps(changed)) continue;
    for (const std::int64_t number : std::views::values(reader.missed))
      number_ = std::max(number_, number + 1);
    readers_.emplace(id, std::move(reader.footprint));
  }
}

void Audience::Notify(const Intent& intent, const std::map<Path, Path>& kept) const {
  if (empty()) return;
  const Path notice = ReadersEntry(store_, intent.id, "notice");
  WriteIntent(NoticeOf(store_, intent, kept),
              [&](std::string_view piece) { store_.files.Append(notice, piece); });
  if (!store_.files.IsOnMachine(notice)) store_.files.Sync(notice);
  // Later commits must tell these readers too when they touch the files in their new place.
  const Footprint followed =
      Footprint::OfReader(store_.files, intent.resources, DestinationOf(store_, intent));
  for (const auto& [id, footprint] : readers_) {
    Footprint added = followed;
    added.Subtract(footprint);
    for (const std::string& text : added.ToTexts())
      MakeEmptyEntry(store_, ReadersEntry(store_, id, "reads." + text));
    MakeEmptyEntry(store_,
                   ReadersEntry(store_, id, fmt::format("missed.{}.{}", number_, intent.id)));
  }
  SleepUnlessCancelled(NoticePeriod(store_));
}

void ConfirmNotice(const Store& store, const std::string& commit_id) {
  if (store.files.Exists(ReadersEntry(store, commit_id, "notice")))
    MakeEmptyEntry(store, ReadersEntry(store, commit_id, "finished"));
}

std::set<std::string> CommitsBeingRead(const Store& store) {
  std::set<std::string> ids;
  const ReadersListing listing = ListReaders(store);
  for (const ReadersListing::Reader& reader : std::views::values(listing.readers)) {
    for (const std::string& id : std::views::keys(reader.missed)) ids.insert(id);
  }
  return ids;
}

std::set<std::string> UnneededCommits(const Store& store, std::set<std::string> ids) {
  const auto drop_those_being_read = [&] {
    if (ids.empty()) return;
    for (const std::string& id : CommitsBeingRead(store)) ids.erase(id);
  };
  drop_those_being_read();
  std::erase_if(ids, [&](const std::string& id) {
    return store.files.Exists(JournalEntry::LockFile(store, id));
  });
  drop_those_being_read();  // A commit may have named its readers and ended since the first look.
  return ids;
}

void SweepReaders(const Store& store) noexcept {
  TryToClearUp([&] {
    const ReadersListing listing = ListReaders(store);
    for (const auto& entry : listing.readers) {
      if (IsWorthTesting(store, entry.second))
        TryToClearUp([&] { RemoveReaderIfDead(store, entry.first, entry.second.entries); });
    }
    const std::set<std::string> unneeded = UnneededCommits(store, listing.commits);
    if (unneeded.empty()) return;
    RemoveItemsKeptForReaders(store, unneeded);
    for (const std::string& id : unneeded) {
      if (listing.finished.contains(id))
        RemoveEmptyEntry(store, ReadersEntry(store, id, "finished"));
      store.files.Remove(ReadersEntry(store, id, "notice"));
    }
  });
}

}  // namespace forage
