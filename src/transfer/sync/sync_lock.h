#pragma once

#include <memory>

#include "commit/store.h"

namespace forage {

// One sync of a target runs at a time. This waits for one that will end, and gives null if a
// follower has the target.
std::unique_ptr<FileLock> LockSyncUnlessFollowed(const Store& store, const TableName& target);

Error AlreadyFollowed(const TableName& target);

}  // namespace forage
