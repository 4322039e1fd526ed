#include "commit/locks.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"

namespace forage {
namespace {

using LockClock = std::chrono::steady_clock;

// On a cluster each try is several requests, and two that coincide both fail.
std::chrono::milliseconds LockPollInterval(const Store& store) {
  return std::chrono::milliseconds(
      store.files.IsOnMachine(store.control_folder) ? 20 : 100 + std::random_device()() % 400);
}

// Named by a hash, since a resource may be a path of any length.
Path LockFile(const Store& store, const Resource& resource, std::string_view suffix) {
  return store.control_folder / fmt::format("locks/{:016x}.{}", StableHash(resource), suffix);
}

std::string WriterOf(const Store& store, const Resource& resource) {
  try {
    return Printable(store.files.ReadAll(LockFile(store, resource, "holder")));
  } catch (const Error&) {  // The holder is replacing the file just now.
    return "another forage command";
  }
}

void SignAsWriter(const Store& store, const Resource& resource, std::string_view holder) {
  std::array<char, 256> host = {};
  gethostname(host.data(), host.size() - 1);
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const Path file = LockFile(store, resource, "holder");
  store.files.Remove(file);
  try {
    store.files.Append(file, fmt::format("{} (pid {} on {}, since {:%F %T} UTC)", holder, getpid(),
                                         host.data(), now));
  } catch (const Error&) {
    if (!store.files.IsOnMachine(file)) throw;
    store.files.Remove(file);  // It only serves a message, and a full disk must not stop a delete.
  }
  if (!store.files.IsOnMachine(file)) store.files.Sync(file);
}

// A commit that waits holds the gate. New readers hold back for it, so that a stream of short
// queries cannot starve it, but only briefly, so that one long query cannot stall them all.
void YieldToWaitingCommit(const Store& store, const Resource& resource) {
  const auto until = LockClock::now() + store.reader_patience;
  while (!store.files.TryLock(LockFile(store, resource, "gate"), LockMode::kShared) &&
         LockClock::now() < until) {
    SleepUnlessCancelled(LockPollInterval(store));
  }
}

}  // namespace

Resource TableResource(const TableName& name) { return name.ToString(); }
Resource DatabaseResource(std::string_view name) { return fmt::format("database {}", name); }
Resource FolderResource(const Path& folder) { return "folder " + Printable(folder.ToString()); }

std::unique_ptr<FileLock> AwaitLock(const Store& store, const Path& file, LockMode mode,
                                    const Resource& resource,
                                    const std::function<std::string()>& name_holder) {
  const auto start = LockClock::now();
  bool is_announced = false;
  while (true) {
    if (auto lock = store.files.TryLock(file, mode)) return lock;
    const auto waited = LockClock::now() - start;
    if (waited >= store.lock_timeout) {
      throw Error({.place = resource,
                   .cause = fmt::format("still in use after {} s by {}", store.lock_timeout.count(),
                                        name_holder()),
                   .fix = "try again when that ends, or raise the lock_timeout setting"});
    }
    if (waited > std::chrono::milliseconds(300) && !std::exchange(is_announced, true)) {
      PrintMessage(fmt::format("Waiting for {}, which is in use by {}", resource, name_holder()));
    }
    SleepUnlessCancelled(LockPollInterval(store));
  }
}

Locks AcquireLocks(const Store& store, std::vector<Resource> resources, LockPurpose purpose,
                   std::string_view holder) {
  std::ranges::sort(resources);
  resources.erase(std::ranges::unique(resources).begin(), resources.end());
  if (!resources.empty()) store.files.MakeFolders(store.control_folder / "locks");
  Locks locks;
  for (const Resource& resource : resources) {
    const auto await = [&](std::string_view suffix, LockMode mode) {
      locks.push_back(AwaitLock(store, LockFile(store, resource, suffix), mode, resource, [&] {
        return purpose == LockPurpose::kPublish ? "a running query" : WriterOf(store, resource);
      }));
    };
    if (purpose == LockPurpose::kWrite) {
      await("write", LockMode::kExclusive);
      SignAsWriter(store, resource, holder);
    } else if (purpose == LockPurpose::kRead) {
      YieldToWaitingCommit(store, resource);
      await("read", LockMode::kShared);
    } else {
      await("gate", LockMode::kExclusive);
      await("read", LockMode::kExclusive);
    }
  }
  return locks;
}

}  // namespace forage
