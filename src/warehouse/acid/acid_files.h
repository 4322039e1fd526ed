#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "formats/orc/orc_events.h"
#include "warehouse/acid/acid_folders.h"

namespace forage {

struct AcidFile {
  FileInfo info;
  // That of a file from before the table became transactional is a base of write 0, with no path.
  AcidFolder folder;
  // Streaming ingest has not closed it, and `info` has the size at its last flush.
  bool is_open = false;
};

// The files of one folder that hold committed writes, in the order in which Hive numbers their
// rows.
struct AcidFiles {
  std::vector<AcidFile> inserts;
  std::vector<AcidFile> deletes;
};

// `chosen` are the folders of `listing` that ChooseAcidFolders() gave.
AcidFiles ListAcidFiles(FileSystem& files, const std::vector<FileInfo>& listing,
                        const std::vector<AcidFolder>& chosen);

// Hive's number for the file's bucket. Nothing if its name has none.
std::optional<std::int64_t> BucketOfAcidFile(const Path& file);

// As OpenOrcEventReader(), but every Error names the file.
std::unique_ptr<BatchReader> OpenAcidOrcFile(FileSystem& files, const AcidFile& file, FileRead read,
                                             OrcRowChoice choice);

// For a file or a folder that was there a moment ago.
TransientError RemovedByHive(const Path& path);

}  // namespace forage
