#include "engine/spill_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace forage::engine {
namespace {

// A descriptor, or -1.
int LockFolder(const std::filesystem::path& folder, int flags) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | flags) == 0) return descriptor;
  close(descriptor);
  return -1;
}

}  // namespace

SpillFolder::SpillFolder(const std::filesystem::path& parent) {
  constexpr std::string_view kPrefix = "query-";
  std::error_code ignored;
  std::filesystem::create_directories(parent, ignored);
  // Held until the new folder has its own lock, so that nobody takes it for abandoned.
  const int parent_lock = LockFolder(parent, 0);
  if (parent_lock < 0) return;
  for (const auto& entry : std::filesystem::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(kPrefix)) continue;
    const int abandoned = LockFolder(entry.path(), LOCK_NB);
    if (abandoned < 0) continue;
    std::filesystem::remove_all(entry.path(), ignored);
    close(abandoned);
  }
  std::string name = (parent / kPrefix).string() + "XXXXXX";
  if (mkdtemp(name.data()) != nullptr) {
    path_ = name;
    lock_ = LockFolder(path_, 0);
  }
  close(parent_lock);
}

SpillFolder::~SpillFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
  if (lock_ >= 0) close(lock_);
}

}  // namespace forage::engine
