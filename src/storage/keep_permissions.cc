#include "storage/keep_permissions.h"

#include <filesystem>

#include "base/error.h"
#include "storage/remote/remote_file_system.h"

namespace forage {

void KeepPermissions(FileSystem& files, const Path& old_folder, const Path& new_folder) {
  if (old_folder.on_machine() != new_folder.on_machine()) return;
  if (!files.IsOnMachine(old_folder)) {
    dynamic_cast<remote::RemoteFileSystem&>(files).server().CopyAttributes(old_folder, new_folder);
    return;
  }
  std::error_code failure;
  const std::filesystem::file_status old =
      std::filesystem::status(files.MachinePath(old_folder), failure);
  if (failure) return;
  // forage must still be able to move the folder, and to remove it.
  std::filesystem::permissions(files.MachinePath(new_folder),
                               old.permissions() | std::filesystem::perms::owner_all, failure);
  if (failure)
    throw SystemError(files.MachinePath(new_folder), "cannot set the permissions", failure.value());
}

}  // namespace forage
