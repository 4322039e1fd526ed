#pragma once

#include <filesystem>

#include "base/settings.h"
#include "catalog/table.h"

namespace forage {

// Where this machine keeps the index by which `forage sync` finds the table's rows. It is a cache,
// and holds integer keys as they are, and digests of others.
std::filesystem::path KeyIndexFolder(const Settings& settings, const Table& table);

// Safe at any time. A missing index is no error.
void RemoveKeyIndex(const Settings& settings, const Table& table);

}  // namespace forage
