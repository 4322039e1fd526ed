#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/format/manifest.h"
#include "storage/file_system.h"

namespace forage::iceberg {

// Reaches a table's files by the absolute URIs that its metadata holds. Safe from any thread.
class FileIo {
 public:
  // `former_roots` are the URIs that the file system's root had before the home was moved or
  // copied. What lay under them is looked for under the present root, and never there.
  FileIo(FileSystem& files, std::vector<std::string> former_roots);

  FileSystem& files() const { return *files_; }
  Path Resolve(std::string_view uri) const;
  std::string Uri(const Path& path) const;

  // These files never change, so the process remembers the last few that it has parsed.
  std::shared_ptr<const Metadata> ReadMetadata(const std::string& uri) const;
  std::vector<ManifestFile> ReadManifestList(const Snapshot& snapshot) const;
  void ReadManifest(const ManifestFile& manifest, const Metadata& metadata,
                    const ManifestRead& read,
                    const std::function<void(ManifestEntry&&)>& take) const;
  // The data and delete files of a snapshot, which may be null.
  std::vector<ManifestEntry> ReadLiveFiles(const Metadata& metadata, const Snapshot* snapshot,
                                           const ManifestRead& read = {}) const;

  // Writes and syncs a new file, in a folder that exists. The caller syncs the folder.
  void WriteFile(const Path& file, std::string_view bytes) const;

 private:
  FileSystem* files_;
  std::vector<std::string> former_roots_;
};

}  // namespace forage::iceberg
