#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "types/hive_type.h"

// The names of a struct's fields match in any letter case, but HiveType's == tells them apart.
namespace forage {

std::optional<std::size_t> FindStructField(const HiveType& type, std::string_view name);

// `type`, with the fields that `model` has too, at any depth, spelled as they are there.
HiveType WithFieldSpellingsOf(HiveType type, const HiveType& model);

}  // namespace forage
