#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "types/hive_type.h"

// A partition's values are kept as text, and other programs may spell them otherwise: 07 for 7, or
// a CHAR with or without its padding.
namespace forage {

using PartitionValues = std::vector<std::string>;

inline constexpr std::size_t kFolderNameMaxBytes = 255;

// The form in which values compare, such as "7" for "07". Nothing if it is no value of this type.
std::optional<std::string> NormalPartitionValue(const HiveType& type, const std::string& text);
// The same for the leading partition columns. What is no value of its type stays as it is.
PartitionValues NormalPartitionValues(const Schema& columns, PartitionValues values);

// How Hive, and so forage, names a new partition that has these values for its leading columns.
PartitionValues NewPartitionValues(const Schema& columns, PartitionValues values);
// The same for values in any spelling.
PartitionValues UsualSpelling(const Schema& columns, PartitionValues values);

}  // namespace forage
