#pragma once

#include <vector>

#include "storage/file_system.h"

namespace forage {

// What matches a path with Hadoop's wildcards, sorted: * ? [a-c] [^a] {a,b} and \ to escape one.
// Hidden names match too. A path with no wildcard matches itself if it exists.
std::vector<FileInfo> Glob(FileSystem& files, const Path& pattern);

}  // namespace forage
