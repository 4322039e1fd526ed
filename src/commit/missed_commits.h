#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "commit/readers.h"

namespace forage {

// The commits that have changed what a reader reads since it began, as their notices tell. A read
// is good if the answer that was given before it is still given after it. Safe from any thread.
class MissedCommits {
 public:
  // Registers the reader, and waits for the commits that are being published already.
  MissedCommits(const Store& store, std::vector<Resource> resources, const Footprint& footprint);
  ~MissedCommits();
  MissedCommits(const MissedCommits&) = delete;
  MissedCommits& operator=(const MissedCommits&) = delete;

  // What has become of a path.
  struct Trail {
    std::vector<Path> places;    // The first is the path itself, and the last is where it lies now.
    bool is_new = false;         // It did not exist when the reader began.
    std::size_t step_count = 0;  // Those that were undone count too.
    std::optional<Path> last_target;  // Of the last step that moved it, or a folder above it.

    bool operator==(const Trail&) const = default;
  };

  // Takes a RealPath(). Waits if a commit is moving it just now.
  Trail Follow(const Path& path);
  // The names in a folder under which commits have moved something away, at any depth.
  std::set<std::string> NamesMovedFrom(const Trail& folder);

  // What the catalog held of a table when the reader began, as far as commits have changed it.
  struct FormerTable {
    bool is_changed = false;
    std::optional<Table> table;
    // Nothing stands for a partition that was added later.
    std::map<std::vector<std::string>, std::optional<Partition>> partitions;
    bool has_all_partitions = false;
  };

  FormerTable Recall(const TableName& name);

  // Grows whenever the reader learns that a commit has begun or ended.
  std::int64_t event_count() const { return event_count_; }
  void AwaitAll();

 private:
  enum class Outcome { kUnknown, kFinished, kUndone };
  // The number and the id of a commit.
  using Order = std::pair<std::int64_t, std::string>;

  struct Notice {
    Intent intent;
    Outcome outcome = Outcome::kUnknown;
  };
  using Notices = std::map<Order, Notice>;

  // A step's source or target. They sort by path, and then in the order in which they happened.
  struct Touch {
    const Path* path = nullptr;
    Notices::value_type* notice = nullptr;  // Null sorts first.
    std::size_t step = 0;
    bool is_source = false;

    bool IsBefore(const Touch& other) const;
    bool operator<(const Touch& other) const;
  };

  // Locks the mutex, once the notices are known of all that has changed before the call.
  std::unique_lock<std::mutex> LockUpToDate();
  void ReadInbox();
  void AwaitOutcome(Notice& notice);
  const Touch* NextTouch(const Path& path, Touch after) const;

  Store store_;
  std::vector<Resource> resources_;
  std::mutex mutex_;
  std::chrono::nanoseconds trusted_until_;
  std::optional<ReaderRegistration> registration_;
  Notices notices_;
  std::set<Touch> touches_;
  std::atomic<std::int64_t> event_count_ = 0;
};

}  // namespace forage
