#pragma once

#include <string>
#include <vector>

#include "storage/file_system.h"

// Which Parquet files can be merged, given how each holds its timestamps.
namespace forage {

// The MergeTraits::kind of a Parquet file.
std::string ParquetMergeKind(const InputFile& file);

// Files of one kind may store a timestamp column in different layouts, since nanoseconds need
// another. If these do, it merges them into a layout that holds all their values. Otherwise it
// writes nothing and returns false.
bool MergeDifferentLayouts(FileSystem& files, const std::vector<FileInfo>& sources,
                           const Path& target);

}  // namespace forage
