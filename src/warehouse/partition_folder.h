#pragma once

#include <string>

#include "catalog/partition_values.h"

namespace forage {

// "column=value". Refuses a value that cannot name a folder.
std::string PartitionFolderName(const Column& column, const std::string& value);

}  // namespace forage
