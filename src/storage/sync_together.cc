#include "storage/sync_together.h"

#include <algorithm>

#include "base/parallel.h"

namespace forage {

void SyncTogether(FileSystem& files, const std::vector<Path>& paths) {
  constexpr std::size_t kThreadsMax = 16;
  const bool are_local =
      std::ranges::all_of(paths, [&](const Path& path) { return files.IsOnMachine(path); });
  ParallelFor(paths.size(), are_local ? kThreadsMax : 1,
              [&](std::size_t index) { files.Sync(paths[index]); });
}

}  // namespace forage
