#pragma once

#include <cstddef>
#include <string>

#include "types/hive_type.h"

namespace forage {

inline constexpr std::size_t kFolderNameMaxBytes = 255;

// "column=value". Refuses a value that cannot name a folder.
std::string PartitionFolderName(const Column& column, const std::string& value);

}  // namespace forage
