#include "storage/keep_permissions.h"

#include <filesystem>

#include "base/error.h"
#include "storage/remote/remote_file_system.h"

namespace forage {

void KeepPermissions(FileSystem& files, const Path& old_path, const Path& new_path) {
  if (old_path.on_machine() != new_path.on_machine()) return;
  if (!files.IsOnMachine(old_path)) {
    dynamic_cast<remote::RemoteFileSystem&>(files).server().CopyAttributes(old_path, new_path);
    return;
  }
  std::error_code failure;
  const std::filesystem::file_status old =
      std::filesystem::status(files.MachinePath(old_path), failure);
  if (failure) return;
  // forage must still be able to move a folder, and to remove it.
  const auto needed =
      is_directory(old) ? std::filesystem::perms::owner_all : std::filesystem::perms::none;
  std::filesystem::permissions(files.MachinePath(new_path), old.permissions() | needed, failure);
  if (failure)
    throw SystemError(files.MachinePath(new_path), "cannot set the permissions", failure.value());
}

}  // namespace forage
