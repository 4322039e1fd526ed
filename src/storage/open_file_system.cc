#include "storage/open_file_system.h"

#include "base/private_folder.h"
#include "storage/remote/remote_file_system.h"

namespace forage {

std::unique_ptr<FileSystem> OpenFileSystem(const Settings& settings) {
  MakePrivateFolder(settings.home);
  if (settings.filesystem.empty())
    return std::make_unique<LocalFileSystem>(settings.filesystem_root);
  return std::make_unique<remote::RemoteFileSystem>(settings);
}

}  // namespace forage
