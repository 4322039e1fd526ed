#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/settings.h"
#include "base/spawn.h"

namespace forage::java {

// The program in the setting java_home, in JAVA_HOME or on the PATH. If there is none, the Error
// says what to install.
std::filesystem::path FindJava(const Settings& settings);

struct WorkerLaunch {
  std::filesystem::path java;
  std::string service;  // The name of a class that implements forage.worker.Service.
  std::vector<std::string> class_path;
  std::vector<std::string> options;  // For Java itself.
  std::filesystem::path scratch;     // A private folder that outlives the worker.
  std::filesystem::path folder;      // The one that it runs in.
};

// Writes the worker's jar, and gives the command that runs it. The caller adds the descriptors.
SpawnRequest PrepareWorker(const WorkerLaunch& launch, std::size_t channel_count);

}  // namespace forage::java
