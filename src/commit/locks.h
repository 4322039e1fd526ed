#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commit/store.h"

namespace forage {

// What a lock protects, as messages name it: "default.orders", "database sales", "folder /out".
using Resource = std::string;

Resource TableResource(const TableName& name);
Resource DatabaseResource(std::string_view name);
Resource FolderResource(const Path& folder);
// Nothing for any other resource.
std::optional<TableName> TableOfResource(const Resource& resource);

using Locks = std::vector<std::unique_ptr<FileLock>>;

// One writer at a time holds a resource, for its whole run. Readers take no such lock.
// Takes all the locks, in an order that cannot deadlock. `holder` is what others are told.
Locks AcquireLocks(const Store& store, std::vector<Resource> resources, std::string_view holder);

// Throws if a lease has run out, so that another writer may hold the locks by now.
void CheckStillLocked(const Store& store);

// The command that last took the resource's lock, with its user, process and host.
std::string WriterOf(const Store& store, const Resource& resource);

// Asks `is_over` until it holds. A wait is announced with the holder's name, and ends in an Error
// after the store's time-out.
void Await(const Store& store, const Resource& resource, const std::function<bool()>& is_over,
           const std::function<std::string()>& name_holder);

// Waits in that way for one lock file.
std::unique_ptr<FileLock> AwaitLock(const Store& store, const Path& file, LockMode mode,
                                    const Resource& resource,
                                    const std::function<std::string()>& name_holder);

}  // namespace forage
