#pragma once

#include <vector>

#include "storage/file_system.h"

namespace forage {

// Syncs local files and folders side by side, so that they share the disk's flushes. Remote ones
// are synced in turn. It cannot be cancelled, and so may follow a commit point.
void SyncTogether(FileSystem& files, const std::vector<Path>& paths);

}  // namespace forage
