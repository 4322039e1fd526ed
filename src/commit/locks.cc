#include "commit/locks.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <pwd.h>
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

// Unlike CurrentUserName(), this is the account that owns the process.
std::string AccountName() {
  passwd entry = {};
  passwd* found = nullptr;
  std::array<char, 4096> buffer = {};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(geteuid());
}

void SignAsWriter(const Store& store, const Resource& resource, std::string_view holder) {
  std::array<char, 256> host = {};
  gethostname(host.data(), host.size() - 1);
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const Path file = LockFile(store, resource, "holder");
  store.files.Remove(file);
  try {
    store.files.Append(file, fmt::format("{} (user {}, pid {} on {}, since {:%F %T} UTC)", holder,
                                         AccountName(), getpid(), host.data(), now));
  } catch (const Error&) {
    if (!store.files.IsOnMachine(file)) throw;
    store.files.Remove(file);  // It only serves a message, and a full disk must not stop a delete.
  }
  if (!store.files.IsOnMachine(file)) store.files.Sync(file);
}

}  // namespace

Resource TableResource(const TableName& name) { return name.ToString(); }
Resource DatabaseResource(std::string_view name) { return fmt::format("database {}", name); }
Resource FolderResource(const Path& folder) { return "folder " + Printable(folder.ToString()); }

// The names of other resources start with a word and a blank.
std::optional<TableName> TableOfResource(const Resource& resource) {
  const std::size_t dot = resource.find('.');
  if (dot == std::string::npos || resource.find(' ') < dot) return std::nullopt;
  return TableName{resource.substr(0, dot), resource.substr(dot + 1)};
}

void CheckStillLocked(const Store& store) {
  if (store.files.HasLostLock())
    throw TransientError(
        {.cause = "this command's lease on its locks ran out", .fix = "run it again"});
}

std::string WriterOf(const Store& store, const Resource& resource) {
  try {
    return Printable(store.files.ReadAll(LockFile(store, resource, "holder")));
  } catch (const Error&) {  // The holder is replacing the file just now.
    return "another forage command";
  }
}

void Await(const Store& store, const Resource& resource, const std::function<bool()>& is_over,
           const std::function<std::string()>& name_holder) {
  const auto start = LockClock::now();
  bool is_announced = false;
  while (!is_over()) {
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

std::unique_ptr<FileLock> AwaitLock(const Store& store, const Path& file, LockMode mode,
                                    const Resource& resource,
                                    const std::function<std::string()>& name_holder) {
  std::unique_ptr<FileLock> lock;
  const auto take = [&] {
    lock = store.files.TryLock(file, mode);
    return lock != nullptr;
  };
  Await(store, resource, take, name_holder);
  return lock;
}

Locks AcquireLocks(const Store& store, std::vector<Resource> resources, std::string_view holder) {
  std::ranges::sort(resources);
  resources.erase(std::ranges::unique(resources).begin(), resources.end());
  if (!resources.empty()) store.files.MakeFolders(store.control_folder / "locks");
  Locks locks;
  for (const Resource& resource : resources) {
    locks.push_back(AwaitLock(store, LockFile(store, resource, "write"), LockMode::kExclusive,
                              resource, [&] { return WriterOf(store, resource); }));
    SignAsWriter(store, resource, holder);
  }
  return locks;
}

}  // namespace forage
