#pragma once

#include <filesystem>

namespace forage {

// Makes a folder that only this account can enter, and its parents with the usual mode. A folder
// that exists stays as it is. A failure shows when the folder is used.
void MakePrivateFolder(const std::filesystem::path& folder);

}  // namespace forage
