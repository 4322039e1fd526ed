#pragma once

#include <map>
#include <string>

#include "base/options.h"
#include "connectors/interface/checkpoint.h"

namespace forage {

// A file as it was when a target took its records.
struct TakenFile {
  std::int64_t size_bytes = 0;
  std::string digest;    // Of its bytes.
  std::string modified;  // Its time, which it keeps when it is renamed.
  // While the file has this stamp, it need not be read to know that it is unchanged. May be empty.
  std::string stamp;

  bool operator==(const TakenFile&) const = default;
};

// By their whole paths.
using TakenFiles = std::map<std::string, TakenFile>;

TakenFiles FilesIn(const std::optional<StoredCheckpoint>& stored);
// The list must outlive the result.
Checkpoint CheckpointOf(const TakenFiles& files);

// --new-files and --changed-files.
const OptionGroup& NewFilesOptions();

}  // namespace forage
