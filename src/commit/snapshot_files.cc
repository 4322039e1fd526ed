#include "commit/snapshot_files.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "commit/missed_commits.h"

namespace forage {
namespace {

using Trail = MissedCommits::Trail;

// Gives `use` the path's trail, and does so again if a commit has moved the path meanwhile.
// It is not called for a path that is new.
Trail UseInPlace(MissedCommits& missed, const Path& path,
                 const std::function<void(const Trail&)>& use) {
  for (Trail trail = missed.Follow(path);;) {
    std::exception_ptr failure;
    try {
      if (!trail.is_new) use(trail);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    if (Trail after = missed.Follow(path); after != trail) {
      trail = std::move(after);
    } else if (failure) {
      std::rethrow_exception(failure);
    } else {
      return trail;
    }
  }
}

// A cluster's file is named anew in each request, so a commit may move it between two reads.
class FollowedFile : public InputFile {
 public:
  FollowedFile(FileSystem& files, MissedCommits& missed, Trail trail,
               std::unique_ptr<InputFile> file)
      : files_(files),
        missed_(missed),
        path_(trail.places.front()),
        size_bytes_(file->size_bytes()),
        trail_(std::move(trail)),
        file_(std::move(file)) {}

  std::int64_t size_bytes() const override { return size_bytes_; }

  std::size_t ReadAt(std::int64_t offset, std::span<char> into) const override {
    std::size_t count = 0;
    const auto read = [&](const Trail& trail) { count = OpenAt(trail)->ReadAt(offset, into); };
    if (UseInPlace(missed_, path_, read).is_new)
      throw SystemError(files_.MachinePath(path_), "cannot read", ENOENT);
    return count;
  }

 private:
  std::shared_ptr<InputFile> OpenAt(const Trail& trail) const {
    const std::lock_guard lock(mutex_);
    if (trail != trail_) {
      file_ = files_.Open(trail.places.back());
      trail_ = trail;
    }
    return file_;
  }

  FileSystem& files_;
  MissedCommits& missed_;
  Path path_;
  std::int64_t size_bytes_;
  mutable std::mutex mutex_;  // Guards the two below.
  mutable Trail trail_;
  mutable std::shared_ptr<InputFile> file_;
};

class SnapshotFiles : public FileSystem {
 public:
  SnapshotFiles(FileSystem& present, MissedCommits& missed, const std::vector<Path>& folders)
      : present_(present), missed_(missed) {
    for (const Path& folder : folders) {
      const Path fixed = FixedPartOf(folder);
      NoteLinks(fixed);
      real_folders_.insert(Real(fixed));
    }
  }

  std::optional<FileInfo> Stat(const Path& path) override {
    std::optional<FileInfo> found;
    const Trail trail = UseInPlace(missed_, Real(path), [&](const Trail& now) {
      found = present_.Stat(now.places.back());
      if (!found) CheckWasKept(now);
    });
    if (trail.is_new) return std::nullopt;
    // On S3 a folder may vanish with its last file.
    if (!found && !missed_.NamesMovedFrom(trail).empty()) found = FileInfo{.is_folder = true};
    if (found) found->path = path;
    return found;
  }

  std::vector<FileInfo> List(const Path& folder) override {
    NoteLinks(folder);
    const Path real = Real(folder);
    std::vector<FileInfo> entries;
    const Trail trail = UseInPlace(missed_, real, [&](const Trail& now) {
      entries = present_.List(now.places.back());
      if (entries.empty()) CheckWasKept(now);
    });
    if (trail.is_new) return {};
    for (FileInfo& entry : entries) entry.path = folder / entry.path.Name();
    if (missed_.event_count() == 0) return entries;

    // What commits have moved into the folder or out of it is looked up singly.
    std::set<std::string> moved = missed_.NamesMovedFrom(trail);
    std::erase_if(entries, [&](const FileInfo& entry) {
      const std::string name = entry.path.Name();
      const Trail own = missed_.Follow(real / name);
      if (own.is_new || own.step_count != trail.step_count ||
          own.places.back() != trail.places.back() / name) {
        moved.insert(name);
      }
      return moved.contains(name);
    });
    for (const std::string& name : moved) {
      if (std::optional<FileInfo> found = Stat(folder / name)) entries.push_back(*std::move(found));
    }
    std::ranges::sort(entries, {}, &FileInfo::path);
    return entries;
  }

  std::unique_ptr<InputFile> Open(const Path& file) override {
    std::unique_ptr<InputFile> input;
    Trail trail = UseFile(file, [&](const Path& place) { input = present_.Open(place); });
    if (IsOnMachine(file)) return input;
    return std::make_unique<FollowedFile>(present_, missed_, std::move(trail), std::move(input));
  }

  Trail UseFile(const Path& file, const std::function<void(const Path&)>& use) {
    Trail trail =
        UseInPlace(missed_, Real(file), [&](const Trail& now) { use(now.places.back()); });
    if (trail.is_new) throw SystemError(MachinePath(file), "cannot open", ENOENT);
    return trail;
  }

  void Append(const Path& file, std::string_view bytes) override { present_.Append(file, bytes); }
  void Sync(const Path& path) override { present_.Sync(path); }
  bool MakeFolder(const Path& folder) override { return present_.MakeFolder(folder); }
  void Rename(const Path& from, const Path& to) override { present_.Rename(from, to); }
  void Replace(const Path& from, const Path& to) override { present_.Replace(from, to); }
  void SetModified(const Path& path, std::int64_t seconds) override {
    present_.SetModified(path, seconds);
  }
  void Remove(const Path& path) override { present_.Remove(path); }
  std::unique_ptr<FileLock> TryLock(const Path& file, LockMode mode) override {
    return present_.TryLock(file, mode);
  }
  std::string MachinePath(const Path& path) const override { return present_.MachinePath(path); }
  bool IsOnMachine(const Path& path) const override { return present_.IsOnMachine(path); }
  std::string Uri(const Path& path) override { return present_.Uri(path); }
  Path Resolve(std::string_view uri) override { return present_.Resolve(uri); }
  bool HasLostLock() const override { return present_.HasLostLock(); }

 private:
  // Files that were removed from the trash by hand must not pass for a table with fewer rows.
  void CheckWasKept(const Trail& trail) {
    const std::optional<Path>& target = trail.last_target;
    if (!target || present_.Exists(*target) || !missed_.NamesMovedFrom({{*target}}).empty()) return;
    throw Error({.place = MachinePath(trail.places.front()),
                 .cause = "a commit has moved this since the query began, and now it is gone",
                 .fix = "run the query again"});
  }

  // As RealPath(), by the links as they were when the folders were first listed.
  Path Real(const Path& path) {
    if (!IsOnMachine(path)) return path;
    Path named = Path::OnMachine(MachinePath(path));
    const std::lock_guard lock(mutex_);
    for (Path above = named; !links_.empty() && !above.IsRoot(); above = above.Parent()) {
      if (const auto link = links_.find(above); link != links_.end())
        return link->second / named.absolute().substr(above.absolute().size());
    }
    return named;
  }

  void NoteLinks(const Path& folder) {
    if (!IsOnMachine(folder)) return;
    const Path real = Real(folder);
    for (Path above = real; !above.IsRoot() && !real_folders_.contains(above);
         above = above.Parent()) {
      std::error_code missing;
      if (!std::filesystem::is_symlink(above.absolute(), missing)) continue;
      const Path target = RealPath(present_, real);
      const std::lock_guard lock(mutex_);
      links_.try_emplace(Path::OnMachine(MachinePath(folder)), target);
      return;
    }
  }

  FileSystem& present_;
  MissedCommits& missed_;
  std::set<Path> real_folders_;  // These are known to have no link in their paths.
  std::mutex mutex_;
  std::map<Path, Path> links_;
};

}  // namespace

std::unique_ptr<FileSystem> OpenSnapshotFiles(FileSystem& present, MissedCommits& missed,
                                              const std::vector<Path>& folders) {
  return std::make_unique<SnapshotFiles>(present, missed, folders);
}

void WithMachinePath(FileSystem& files, const Path& file,
                     const std::function<void(const std::string&)>& use) {
  auto* snapshot = dynamic_cast<SnapshotFiles*>(&files);
  if (snapshot == nullptr) return use(files.MachinePath(file));
  snapshot->UseFile(file, [&](const Path& place) { use(place.absolute()); });
}

}  // namespace forage
