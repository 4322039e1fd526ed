#include "storage/local_file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <utility>

#include "base/error.h"
#include "storage/local_input_file.h"
#include "storage/stored_checksums.h"

namespace forage {
namespace {

struct LocalFileLock : FileLock {
  explicit LocalFileLock(std::string path) : descriptor(std::move(path), O_RDWR | O_CREAT) {}

  Descriptor descriptor;
};

bool IsInStagingFolder(const Path& file) {
  return file.absolute().find("/.forage-staging-") != std::string::npos;
}

// The journal and the locks need no checksums.
bool GetsChecksums(const Path& file) {
  return IsInStagingFolder(file) || file.absolute().find("/.forage/") == std::string::npos;
}

// The user's own folders on the machine are kept free of sidecars, unless a commit writes to them.
bool MayHaveSidecar(const Path& file) { return !file.on_machine() || IsInStagingFolder(file); }

}  // namespace

LocalFileSystem::LocalFileSystem(const std::filesystem::path& root)
    : root_(Path::OnMachine(root.string())) {
  MakeFolders(root_);
}

std::string LocalFileSystem::MachinePath(const Path& path) const {
  if (path.on_machine() || root_.IsRoot()) return path.absolute();
  return path.IsRoot() ? root_.absolute() : root_.absolute() + path.absolute();
}

std::optional<FileInfo> LocalFileSystem::Stat(const Path& path) {
  struct stat status = {};
  if (stat(MachinePath(path).c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
    throw SystemError(MachinePath(path), "cannot inspect", errno);
  }
  const bool is_folder = S_ISDIR(status.st_mode);
  return FileInfo{path, is_folder, is_folder ? 0 : status.st_size, status.st_mtime};
}

std::vector<FileInfo> LocalFileSystem::List(const Path& folder) {
  std::vector<FileInfo> entries;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(MachinePath(folder), error)) {
    const std::string name = entry.path().filename();
    if (IsSidecarName(name)) continue;
    if (auto info = Stat(folder / name)) entries.push_back(std::move(*info));
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw SystemError(MachinePath(folder), "cannot list", error.value());
  }
  std::ranges::sort(entries, {}, &FileInfo::path);
  return entries;
}

std::unique_ptr<InputFile> LocalFileSystem::Open(const Path& file) {
  return std::make_unique<LocalInputFile>(MachinePath(file));
}

void LocalFileSystem::Append(const Path& file, std::string_view bytes) {
  Descriptor descriptor(MachinePath(file), O_WRONLY | O_CREAT | O_APPEND);
  constexpr std::size_t kEarlyWritebackBytes = 512 << 10;
  constexpr std::size_t kCachedBytesMax = 256 << 20;
  static std::atomic<std::size_t> appended_bytes = 0;  // By this process.
  const bool is_bulk = (appended_bytes += bytes.size()) > kCachedBytesMax;
  const bool is_large = bytes.size() >= kEarlyWritebackBytes;
  std::optional<ChunkChecksums> checksums = TakeUnstored(file);
  if (!checksums && GetsChecksums(file)) {
    checksums = descriptor.Status().st_size == 0 ? ChunkChecksums() : LoadChecksums(descriptor);
  }
  descriptor.Write(bytes);
  if (checksums) {
    checksums->Add(bytes);
    const std::lock_guard lock(mutex_);
    unstored_.emplace(file, *std::move(checksums));
  }
  // The disk works while the source is read, which leaves little for the final Sync().
  if (is_large) sync_file_range(descriptor.number(), 0, 0, SYNC_FILE_RANGE_WRITE);
  // Pages that have reached the disk serve the next writes, which is much cheaper than new ones
  // and spares the cache of a database on the same machine.
  if (is_large && is_bulk) posix_fadvise(descriptor.number(), 0, 0, POSIX_FADV_DONTNEED);
  descriptor.CloseWritten();
}

std::optional<ChunkChecksums> LocalFileSystem::TakeUnstored(const Path& file) {
  const std::lock_guard lock(mutex_);
  auto entry = unstored_.extract(file);
  return entry ? std::optional(std::move(entry.mapped())) : std::nullopt;
}

LocalFileSystem::ChecksumsByFile LocalFileSystem::TakeUnstoredWithin(const Path& path) {
  ChecksumsByFile taken;
  const std::lock_guard lock(mutex_);
  for (auto next = unstored_.lower_bound(path);
       next != unstored_.end() && next->first.absolute().starts_with(path.absolute());) {
    const auto entry = next++;
    if (path.Contains(entry->first)) taken.insert(unstored_.extract(entry));
  }
  return taken;
}

void LocalFileSystem::Sync(const Path& path) {
  const Descriptor descriptor(MachinePath(path), O_RDONLY);
  if (const auto checksums = TakeUnstored(path)) {
    StoreChecksums(descriptor, *checksums, MayHaveSidecar(path));
  }
  if (fsync(descriptor.number()) != 0) descriptor.Fail("cannot sync");
}

bool LocalFileSystem::MakeFolder(const Path& folder) {
  if (mkdir(MachinePath(folder).c_str(), 0777) == 0) return true;
  const int error_number = errno;
  if (error_number == EEXIST && std::filesystem::is_directory(MachinePath(folder))) return false;
  throw SystemError(MachinePath(folder), "cannot create the folder", error_number);
}

void LocalFileSystem::Rename(const Path& from, const Path& to) {
  const std::string action = "cannot move to " + MachinePath(to);
  if (Exists(to)) throw SystemError(MachinePath(from), action, EEXIST);
  if (!Move(from, to)) throw SystemError(MachinePath(from), action, errno);
}

void LocalFileSystem::Replace(const Path& from, const Path& to) {
  if (!Move(from, to)) throw SystemError(MachinePath(to), "cannot replace", errno);
}

bool LocalFileSystem::Move(const Path& from, const Path& to) {
  for (const auto& [file, checksums] : TakeUnstoredWithin(from)) {
    StoreChecksums({MachinePath(file), O_RDONLY}, checksums, MayHaveSidecar(file));
  }
  if (std::rename(MachinePath(from).c_str(), MachinePath(to).c_str()) != 0) return false;
  TakeUnstored(to);
  MoveSidecar(MachinePath(from), MachinePath(to));
  return true;
}

void LocalFileSystem::SetModified(const Path& path, std::int64_t seconds) {
  const std::array<timespec, 2> times = {{{.tv_nsec = UTIME_OMIT}, {.tv_sec = seconds}}};
  if (utimensat(AT_FDCWD, MachinePath(path).c_str(), times.data(), 0) != 0) {
    throw SystemError(MachinePath(path), "cannot set the time", errno);
  }
}

void LocalFileSystem::Remove(const Path& path) {
  std::error_code error;
  TakeUnstoredWithin(path);
  std::filesystem::remove_all(MachinePath(path), error);
  if (error) throw SystemError(MachinePath(path), "cannot remove", error.value());
  RemoveSidecar(MachinePath(path));
}

std::unique_ptr<FileLock> LocalFileSystem::TryLock(const Path& file, LockMode mode) {
  while (true) {
    auto lock = std::make_unique<LocalFileLock>(MachinePath(file));
    if (flock(lock->descriptor.number(),
              (mode == LockMode::kShared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) return nullptr;
      lock->descriptor.Fail("cannot lock");
    }
    // The last holder may have removed the file between our open and our lock.
    if (lock->descriptor.Status().st_nlink > 0) return lock;
  }
}

}  // namespace forage
