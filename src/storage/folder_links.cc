#include "storage/folder_links.h"

#include <sys/stat.h>

#include <cerrno>
#include <ctime>
#include <map>
#include <mutex>
#include <tuple>

#include "storage/folder_entries.h"

namespace forage {
namespace {

// Two changes within one tick of a file system's clock get the same time. The longest tick is 2 s.
constexpr std::time_t kClockTickMaxSeconds = 2;
constexpr std::size_t kRememberedFoldersMax = 100'000;

// Adding, removing or renaming an entry sets the time of change, which no program can set back.
using FolderVersion = std::tuple<dev_t, ino_t, std::time_t, long>;

struct RememberedLinks {
  FolderVersion version;
  std::vector<std::string> names;
};

}  // namespace

std::optional<std::vector<std::string>> LinksIn(const std::string& folder) {
  static std::mutex mutex;
  static std::map<std::string, RememberedLinks> remembered;
  const std::time_t now = std::time(nullptr);
  std::vector<std::string> names;
  struct stat status = {};
  if (stat(folder.c_str(), &status) != 0)
    return errno == ENOENT ? std::optional(names) : std::nullopt;
  const FolderVersion version(status.st_dev, status.st_ino, status.st_ctim.tv_sec,
                              status.st_ctim.tv_nsec);
  std::unique_lock lock(mutex);
  const auto known = remembered.find(folder);
  if (known != remembered.end() && known->second.version == version) return known->second.names;
  lock.unlock();
  const int error = TryForEachEntry(folder, [&](const FolderEntry& entry) {
    if (entry.kind == EntryKind::kLink) names.emplace_back(entry.name);
  });
  if (error != 0) return std::nullopt;
  if (now - status.st_ctim.tv_sec > kClockTickMaxSeconds) {
    lock.lock();
    if (remembered.size() >= kRememberedFoldersMax) remembered.clear();
    remembered[folder] = {version, names};
  }
  return names;
}

}  // namespace forage
