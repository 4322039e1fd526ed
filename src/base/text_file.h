#pragma once

#include <filesystem>
#include <string>

namespace forage {

// A file of settings on this machine, of up to 1 MB, without its byte order mark.
std::string ReadSmallTextFile(const std::filesystem::path& file);

// Such a file's only line, without its line break.
std::string ReadPasswordFile(const std::filesystem::path& file);

}  // namespace forage
