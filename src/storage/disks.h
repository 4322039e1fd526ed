#pragma once

#include "storage/file_system.h"

namespace forage {

// Whether a rename can lead from one of these paths to the other. Both must exist.
bool AreOnOneDisk(const FileSystem& files, const Path& left, const Path& right);

}  // namespace forage
