#include "transfer/sync/sync_lock.h"

#include "transfer/sync/sync_status.h"

namespace forage {

std::unique_ptr<FileLock> LockSyncUnlessFollowed(const Store& store, const TableName& target) {
  // A look at the status holds the lock for a moment too, so one miss proves nothing.
  constexpr int kMissesOfFollowedLock = 5;
  std::unique_ptr<FileLock> lock;
  int misses = 0;
  const auto is_settled = [&] {
    lock = TryLockSync(store, target);
    misses = lock == nullptr && IsFollowed(store, target) ? misses + 1 : 0;
    return lock != nullptr || misses == kMissesOfFollowedLock;
  };
  Await(store, SyncTargetName(target), is_settled, [] { return "another forage sync"; });
  return lock;
}

Error AlreadyFollowed(const TableName& target) {
  return Error({.place = SyncTargetName(target),
                .cause = "a follower is syncing it already",
                .fix = "stop that one, or add --catch-up to wait until it has caught up"});
}

}  // namespace forage
