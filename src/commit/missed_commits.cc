#include "commit/missed_commits.h"

#include <ctime>
#include <ranges>
#include <tuple>

#include "commit/commit_wait.h"
#include "commit/journal.h"

namespace forage {
namespace {

// Writers on other machines go on while this one sleeps, and so must the clock.
std::chrono::nanoseconds TimeSinceBoot() {
  timespec now = {};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

void AddFormerState(const Intent& notice, const TableName& name,
                    MissedCommits::FormerTable& former) {
  const bool is_first = !former.is_changed;
  for (const CatalogChange& change : notice.changes) {
    if (const auto* drop = std::get_if<DropTable>(&change); drop && drop->name == name)
      former.is_changed = former.has_all_partitions = true;
    if (const auto* put = std::get_if<PutTable>(&change); put && put->table.name == name) {
      former.is_changed = true;
      if (is_first) former.table = put->table;
    }
    if (const auto* put = std::get_if<PutPartition>(&change); put && put->table == name)
      former.partitions.try_emplace(put->partition.values, put->partition);
    if (const auto* drop = std::get_if<DropPartition>(&change); drop && drop->table == name)
      former.partitions.try_emplace(drop->values);
  }
}

}  // namespace

bool MissedCommits::Touch::IsBefore(const Touch& other) const {
  if (notice == nullptr || other.notice == nullptr) return other.notice != nullptr;
  return std::tie(notice->first, step) < std::tie(other.notice->first, other.step);
}

bool MissedCommits::Touch::operator<(const Touch& other) const {
  return *path == *other.path ? IsBefore(other) : *path < *other.path;
}

MissedCommits::MissedCommits(const Store& store, std::vector<Resource> resources,
                             const Footprint& footprint)
    : store_(store),
      resources_(std::move(resources)),
      trusted_until_(TimeSinceBoot() + NoticePeriod(store)),
      registration_(std::in_place, store, footprint) {
  AwaitPublications(store, footprint, resources_);
}

MissedCommits::~MissedCommits() {
  // On a cluster, a sweep is worth its requests only if files were kept for this reader.
  bool sweeps = store_.files.IsOnMachine(store_.control_folder) || !notices_.empty();
  try {
    if (!sweeps && TimeSinceBoot() >= trusted_until_)
      sweeps = !registration_->ReadInbox().numbers.empty();
  } catch (const std::exception&) {
    return;  // The next commit sweeps.
  }
  registration_.reset();
  if (sweeps) SweepReaders(store_);
}

std::unique_lock<std::mutex> MissedCommits::LockUpToDate() {
  const std::chrono::nanoseconds now = TimeSinceBoot();
  std::unique_lock lock(mutex_);
  if (now >= trusted_until_) ReadInbox();
  return lock;
}

void MissedCommits::ReadInbox() {
  const std::chrono::nanoseconds start = TimeSinceBoot();
  const Inbox inbox = registration_->ReadInbox();
  for (const auto& [id, number] : inbox.numbers) {
    auto notice = notices_.find({number, id});
    if (notice == notices_.end()) {
      notice = notices_.emplace(Order(number, id), Notice{ReadNotice(store_, id)}).first;
      const std::vector<Step>& steps = notice->second.intent.steps;
      for (std::size_t i = 0; i < steps.size(); ++i) {
        if (steps[i].from) touches_.insert({&*steps[i].from, &*notice, i, true});
        touches_.insert({&steps[i].to, &*notice, i, false});
      }
      ++event_count_;
    }
    if (notice->second.outcome == Outcome::kUnknown && inbox.finished.contains(id)) {
      notice->second.outcome = Outcome::kFinished;
      ++event_count_;
    }
  }
  trusted_until_ = start + NoticePeriod(store_);
}

void MissedCommits::AwaitOutcome(Notice& notice) {
  AwaitCommit(store_, notice.intent, resources_, [&] {
    // A commit that has finished says so before it leaves the journal.
    const bool has_left = !store_.files.Exists(JournalEntry::LockFile(store_, notice.intent.id));
    ReadInbox();
    if (has_left && notice.outcome == Outcome::kUnknown) {
      notice.outcome = Outcome::kUndone;
      ++event_count_;
    }
    return notice.outcome != Outcome::kUnknown;
  });
}

void MissedCommits::AwaitAll() {
  const auto lock = LockUpToDate();
  for (Notice& notice : std::views::values(notices_)) {
    if (notice.outcome == Outcome::kUnknown) AwaitOutcome(notice);
  }
}

// The first step after `after` that touches the path or a folder above it.
const MissedCommits::Touch* MissedCommits::NextTouch(const Path& path, Touch after) const {
  if (touches_.empty()) return nullptr;
  const Touch* next = nullptr;
  for (Path above = path; !above.IsRoot(); above = above.Parent()) {
    after.path = &above;
    const auto found = touches_.upper_bound(after);
    if (found == touches_.end() || *found->path != above) continue;
    if (next == nullptr || found->IsBefore(*next)) next = &*found;
  }
  return next;
}

MissedCommits::Trail MissedCommits::Follow(const Path& path) {
  const auto lock = LockUpToDate();
  Trail trail{{path}};
  for (const Touch* touch = NextTouch(path, {}); touch != nullptr;) {
    Notice& notice = touch->notice->second;
    if (touch->is_source && notice.outcome == Outcome::kUnknown) {
      AwaitOutcome(notice);
      trail = {{path}};  // The wait may have brought further notices.
      touch = NextTouch(path, {});
      continue;
    }
    ++trail.step_count;
    if (notice.outcome != Outcome::kUndone) {
      trail.is_new = !touch->is_source;
      if (trail.is_new) break;
      const std::string below =
          trail.places.back().absolute().substr(touch->path->absolute().size());
      trail.last_target = notice.intent.steps[touch->step].to;
      trail.places.push_back(*trail.last_target / below);
    }
    touch = NextTouch(trail.places.back(), *touch);
  }
  return trail;
}

std::set<std::string> MissedCommits::NamesMovedFrom(const Trail& folder) {
  const auto lock = LockUpToDate();
  std::set<std::string> names;
  for (const Path& place : folder.places) {
    const std::size_t name_at = place.IsRoot() ? 1 : place.absolute().size() + 1;
    for (auto touch = touches_.lower_bound({&place});
         touch != touches_.end() && touch->path->absolute().starts_with(place.absolute());
         ++touch) {
      const std::string& path = touch->path->absolute();
      if (touch->is_source && path.size() > name_at && place.Contains(*touch->path))
        names.insert(path.substr(name_at, path.find('/', name_at) - name_at));
    }
  }
  return names;
}

// A notice tells the former state truly whatever becomes of its commit, so this never waits.
MissedCommits::FormerTable MissedCommits::Recall(const TableName& name) {
  const auto lock = LockUpToDate();
  FormerTable former;
  for (const Notice& notice : std::views::values(notices_)) {
    AddFormerState(notice.intent, name, former);
    if (former.has_all_partitions) break;
  }
  return former;
}

}  // namespace forage
