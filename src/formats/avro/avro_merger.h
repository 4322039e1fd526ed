#pragma once

#include "formats/merge/file_merger.h"

namespace forage::avro {

// Joins files whose headers agree, and copies their blocks without decompressing them.
std::unique_ptr<FileMerger> NewMerger(FileSystem& files);

}  // namespace forage::avro
