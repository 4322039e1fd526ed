#include "storage/folder_entries.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <memory>

#include "base/error.h"
#include "storage/stored_checksums.h"

namespace forage {

int TryForEachEntry(const std::string& folder, const EntryVisitor& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return errno == ENOENT ? 0 : errno;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) return errno;
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    int type = entry->d_type;
    if (type == DT_UNKNOWN) {  // Some file systems keep no types in their folders.
      struct stat status = {};
      if (fstatat(dirfd(listing.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
      type = IFTODT(status.st_mode);
    }
    visit({name, type == DT_DIR   ? EntryKind::kFolder
                 : type == DT_LNK ? EntryKind::kLink
                                  : EntryKind::kFile});
  }
}

void ForEachEntry(FileSystem& files, const Path& folder, const EntryVisitor& visit) {
  if (!files.IsOnMachine(folder)) {
    for (const FileInfo& entry : files.List(folder))
      visit({entry.path.Name(), entry.is_folder ? EntryKind::kFolder : EntryKind::kFile});
    return;
  }
  const int error = TryForEachEntry(files.MachinePath(folder), [&](const FolderEntry& entry) {
    if (!IsSidecarName(entry.name)) visit(entry);
  });
  if (error != 0) throw SystemError(files.MachinePath(folder), "cannot list", error);
}

}  // namespace forage
