#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "storage/chunk_checksums.h"
#include "storage/file_system.h"

namespace forage {

// This machine's disks. Paths with no scheme lie below `root`, which is created if missing.
// Append() computes checksums, Sync() or a rename stores them, and reads check them.
class LocalFileSystem : public FileSystem {
 public:
  explicit LocalFileSystem(const std::filesystem::path& root);

  std::optional<FileInfo> Stat(const Path& path) override;
  std::vector<FileInfo> List(const Path& folder) override;
  std::unique_ptr<InputFile> Open(const Path& file) override;
  void Append(const Path& file, std::string_view bytes) override;
  void Sync(const Path& path) override;
  bool MakeFolder(const Path& folder) override;
  void Rename(const Path& from, const Path& to) override;
  void Replace(const Path& from, const Path& to) override;
  void SetModified(const Path& path, std::int64_t seconds) override;
  void Remove(const Path& path) override;
  std::unique_ptr<FileLock> TryLock(const Path& file, LockMode mode) override;
  std::string MachinePath(const Path& path) const override;

 private:
  using ChecksumsByFile = std::map<Path, ChunkChecksums>;

  std::optional<ChunkChecksums> TakeUnstored(const Path& file);
  ChecksumsByFile TakeUnstoredWithin(const Path& path);
  // Renames a path along with its checksums. On failure, it returns false and sets errno.
  bool Move(const Path& from, const Path& to);

  Path root_;
  std::mutex mutex_;
  ChecksumsByFile unstored_;  // For the files that are being written.
};

}  // namespace forage
