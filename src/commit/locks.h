#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "commit/store.h"

namespace forage {

// What a lock protects, as messages name it: "default.orders", "database sales", "folder /out".
using Resource = std::string;

Resource TableResource(const TableName& name);
Resource DatabaseResource(std::string_view name);
Resource FolderResource(const Path& folder);

using Locks = std::vector<std::unique_ptr<FileLock>>;

enum class LockPurpose {
  kWrite,    // One writer at a time, for its whole run. Readers go on.
  kRead,     // Keeps files in place.
  kPublish,  // Waits for the readers, and keeps new ones out.
};

// Takes all the locks, in an order that cannot deadlock. A wait is announced with the writer's
// name, and ends in an Error after the store's time-out. `holder` is what others are told.
Locks AcquireLocks(const Store& store, std::vector<Resource> resources, LockPurpose purpose,
                   std::string_view holder = "");

// One lock file, with the same announcement and time-out.
std::unique_ptr<FileLock> AwaitLock(const Store& store, const Path& file, LockMode mode,
                                    const Resource& resource,
                                    const std::function<std::string()>& name_holder);

}  // namespace forage
