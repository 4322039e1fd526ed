#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <ranges>
#include <vector>

#include "base/error.h"
#include "base/settings.h"
#include "storage/local_file_system.h"

namespace forage {

// A disk that loses power at its Nth change. From then on every call fails, and when the object is
// destroyed all that was not synced is taken back.
class CrashingFileSystem : public LocalFileSystem {
 public:
  CrashingFileSystem(const Settings& settings, int crash_at, bool& has_crashed)
      : LocalFileSystem(settings.filesystem_root),
        limbo_(settings.home / "limbo"),
        changes_left_(crash_at),
        has_crashed_(has_crashed) {
    std::filesystem::create_directories(limbo_);
  }

  ~CrashingFileSystem() override {
    std::error_code gone;
    for (const auto& [file, unsynced] : unsynced_files_) {
      std::filesystem::resize_file(unsynced.link, unsynced.synced_size, gone);
    }
    for (const Name& name : std::views::reverse(unsynced_names_)) {
      if (name.before.empty()) {
        std::filesystem::remove_all(name.after, gone);
      } else {
        std::filesystem::rename(name.after, name.before, gone);
      }
    }
    std::filesystem::remove_all(limbo_, gone);
  }

  void Append(const Path& file, std::string_view bytes) override {
    const auto lock = Change();
    const std::optional<FileInfo> before = Stat(file);
    LocalFileSystem::Append(file, bytes);
    if (!before) unsynced_names_.push_back({{}, MachinePath(file)});
    if (unsynced_files_.contains(file) && before) return;
    // A second name keeps hold of the file wherever it moves.
    unsynced_files_[file] = {NewLimboName(), before ? before->size_bytes : 0};
    std::filesystem::create_hard_link(MachinePath(file), unsynced_files_[file].link);
  }

  void Sync(const Path& path) override {
    const auto lock = Change();
    unsynced_files_.erase(path);
    const std::filesystem::path folder = MachinePath(path);
    std::erase_if(unsynced_names_, [&](const Name& name) {
      return name.before.parent_path() == folder || name.after.parent_path() == folder;
    });
  }

  bool MakeFolder(const Path& folder) override {
    const auto lock = Change();
    const bool is_new = LocalFileSystem::MakeFolder(folder);
    if (is_new) unsynced_names_.push_back({{}, MachinePath(folder)});
    return is_new;
  }

  void Rename(const Path& from, const Path& to) override {
    const auto lock = Change();
    LocalFileSystem::Rename(from, to);
    unsynced_names_.push_back({MachinePath(from), MachinePath(to)});
  }

  void Replace(const Path& from, const Path& to) override {
    const auto lock = Change();
    if (Exists(to)) {
      unsynced_names_.push_back({MachinePath(to), NewLimboName()});
      std::filesystem::create_hard_link(MachinePath(to), unsynced_names_.back().after);
    }
    LocalFileSystem::Replace(from, to);
    unsynced_names_.push_back({MachinePath(from), MachinePath(to)});
  }

  void Remove(const Path& path) override {
    const auto lock = Change();
    if (!Exists(path)) return;
    unsynced_names_.push_back({MachinePath(path), NewLimboName()});
    std::filesystem::rename(unsynced_names_.back().before, unsynced_names_.back().after);
  }

 private:
  struct Name {
    std::filesystem::path before;  // Empty for a new one.
    std::filesystem::path after;
  };
  struct UnsyncedFile {
    std::filesystem::path link;
    std::int64_t synced_size = 0;
  };

  std::unique_lock<std::mutex> Change() {
    std::unique_lock lock(mutex_);
    if (changes_left_-- > 0) return lock;
    has_crashed_ = true;
    throw Error({.cause = "the power is off"});
  }

  std::filesystem::path NewLimboName() { return limbo_ / std::to_string(limbo_names_++); }

  std::mutex mutex_;
  std::filesystem::path limbo_;
  int limbo_names_ = 0;
  int changes_left_;
  bool& has_crashed_;
  std::vector<Name> unsynced_names_;
  std::map<Path, UnsyncedFile> unsynced_files_;
};

}  // namespace forage
