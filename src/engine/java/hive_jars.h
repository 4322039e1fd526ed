#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/settings.h"

namespace forage::engine {

// The jars in a folder, sorted. None if it is missing.
std::vector<std::filesystem::path> JarsIn(const std::filesystem::path& folder);

// The folders that may be Hive's: those of the setting hive_home, or else HIVE_HOME and SPARK_HOME.
std::vector<std::filesystem::path> HiveHomes(const Settings& settings);

// A class path with Hive's and Hadoop's jars. If some are missing, the Error says what to set.
std::vector<std::string> HiveClassPath(const Settings& settings);

}  // namespace forage::engine
