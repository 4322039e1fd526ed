#pragma once

#include <filesystem>

#include "base/settings.h"

namespace forage::engine {

inline std::filesystem::path SpillParent(const Settings& settings) {
  return settings.home / "spill";
}

// A private folder for what does not fit in memory, removed with this object. Its lock dies with
// the process, which tells the next one to remove what a killed query left.
class SpillFolder {
 public:
  explicit SpillFolder(const std::filesystem::path& parent);
  ~SpillFolder();
  SpillFolder(const SpillFolder&) = delete;
  SpillFolder& operator=(const SpillFolder&) = delete;

  // Empty when the parent cannot be written.
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace forage::engine
