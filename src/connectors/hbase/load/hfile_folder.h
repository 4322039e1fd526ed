#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/file_system.h"

namespace forage::hbase {

// A folder of FAMILY/FILE, locked while this lives. Beside the families it holds _splits, which is
// written last; _target, once it is meant for a table; and _cells, unless it is a load's staging.
class HFileFolder {
 public:
  // A new, empty folder for a load into `table_url`. It is removed with this object unless it is
  // kept. What killed loads left beside it is removed or, if it may be half adopted, noted.
  static HFileFolder ForLoad(FileSystem& files, const Path& folder, const std::string& table_url,
                             std::vector<std::string>& notes);
  // A hidden folder whose files Publish() moves to `folder`, which must be missing or empty.
  static HFileFolder ForFiles(FileSystem& files, const Path& folder);
  // One that was finished earlier, and is kept.
  static HFileFolder Finished(FileSystem& files, const Path& folder);

  HFileFolder(HFileFolder&& other) noexcept = default;
  ~HFileFolder();

  const Path& path() const { return path_; }
  void Finish(const std::vector<std::string>& split_keys);
  void Publish(const Path& folder, std::int64_t cells);
  void SetTableUrl(const std::string& url);
  void SetKept(bool is_kept) { is_kept_ = is_kept; }

  std::vector<std::string> SplitKeys() const;
  std::optional<std::string> TableUrl() const;
  // What the files held when they were published.
  std::optional<std::int64_t> PublishedCells() const;

 private:
  HFileFolder(FileSystem& files, Path path, bool is_kept);

  void WriteDurably(const std::string& name, const std::string& text);

  FileSystem& files_;
  Path path_;
  std::unique_ptr<FileLock> lock_;
  bool is_kept_;
};

// The command that hands a folder over.
std::string AdoptCommand(FileSystem& files, const Path& folder, const std::string& table_url);

}  // namespace forage::hbase
