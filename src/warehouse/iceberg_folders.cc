#include "warehouse/iceberg_folders.h"

#include <algorithm>

#include "base/cancellation.h"
#include "base/error.h"

namespace forage {

bool IsIcebergMetadataFile(const Path& file) {
  const std::string name = file.Name();
  return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

bool IsIcebergFolder(FileSystem& files, const Path& folder) {
  try {
    const std::optional<FileInfo> metadata = files.Stat(folder / "metadata");
    return metadata && metadata->is_folder &&
           std::ranges::any_of(files.List(metadata->path), IsIcebergMetadataFile, &FileInfo::path);
  } catch (const Error&) {  // The folders above a user's own may be closed to that user.
    ThrowIfCancelled();
    return false;
  }
}

std::optional<Path> IcebergFolderHolding(FileSystem& files, const Path& path) {
  for (Path folder = path; !folder.IsRoot(); folder = folder.Parent()) {
    if (IsIcebergFolder(files, folder)) return folder;
  }
  return std::nullopt;
}

void CheckOutsideIcebergTables(FileSystem& files, const Path& path, std::string fix) {
  const std::optional<Path> folder = IcebergFolderHolding(files, path);
  if (!folder) return;
  throw Error({.cause = folder->ToString() +
                        " is the folder of an Iceberg table, whose metadata alone says which "
                        "files hold its rows",
               .fix = std::move(fix)});
}

}  // namespace forage
