#include "storage/open_file_system.h"

#include "base/private_folder.h"
#include "storage/remote/remote_file_system.h"

namespace forage {

std::unique_ptr<FileSystem> OpenFileSystem(const Settings& settings) {
  MakePrivateFolder(settings.home);
  if (!settings.filesystem.empty()) return std::make_unique<remote::RemoteFileSystem>(settings);
  // Iceberg stores absolute paths, so a home has one name, through whichever link it is reached.
  std::error_code unresolved;
  const auto real_root = std::filesystem::weakly_canonical(settings.filesystem_root, unresolved);
  const bool is_homes_own =
      settings.catalog.empty() && settings.filesystem_root == settings.home / "fs";
  return std::make_unique<LocalFileSystem>(is_homes_own && !unresolved ? real_root
                                                                       : settings.filesystem_root);
}

}  // namespace forage
