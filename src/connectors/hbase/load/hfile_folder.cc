#include "connectors/hbase/load/hfile_folder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/console.h"
#include "base/error.h"
#include "base/shell_words.h"
#include "base/text.h"
#include "connectors/hbase/cells/split_keys.h"

namespace forage::hbase {
namespace {

// HBase's own loader passes over these.
constexpr const char* kSplitsName = "_splits";
constexpr const char* kTargetName = "_target";
constexpr const char* kCellsName = "_cells";
constexpr const char* kFolderLockName = ".lock";
constexpr const char* kUnfinishedName = ".forage-hfiles";

// No family's name starts with a dot. On a cluster, a lock is a folder of leases.
bool IsOfLock(const FileInfo& entry) { return entry.path.Name().starts_with('.'); }

void SweepAbandoned(FileSystem& files, const Path& folder, const std::string& table_url,
                    std::vector<std::string>& notes) {
  if (!files.Exists(folder / kTargetName)) return;
  const auto lock = files.TryLock(folder / kFolderLockName, LockMode::kExclusive);
  if (!lock) return;
  if (!files.Exists(folder / kSplitsName)) return files.Remove(folder);
  if (files.ReadAll(folder / kTargetName) != table_url) return;
  notes.push_back(fmt::format(
      "An earlier load into this table stopped with files left to hand over. Remove them if this "
      "load took its place, or run: {}",
      AdoptCommand(files, folder, table_url)));
}

void RequireNoFiles(FileSystem& files, const Path& folder) {
  const std::optional<FileInfo> found = files.Stat(folder);
  const auto is_hidden = [](const FileInfo& entry) { return entry.path.Name() == kUnfinishedName; };
  if (!found || (found->is_folder && std::ranges::all_of(files.List(folder), is_hidden))) return;
  throw Error({files.MachinePath(folder), found->is_folder ? "it is not empty" : "it is a file",
               "name a new folder for the HFiles, or remove this one"});
}

}  // namespace

HFileFolder HFileFolder::ForLoad(FileSystem& files, const Path& folder,
                                 const std::string& table_url, std::vector<std::string>& notes) {
  for (const FileInfo& other : files.List(folder.Parent())) {
    try {
      SweepAbandoned(files, other.path, table_url, notes);
    } catch (const Error&) {
      continue;  // It is another user's, or its load has just ended.
    }
  }
  HFileFolder staging(files, folder, false);
  staging.SetTableUrl(table_url);
  return staging;
}

HFileFolder HFileFolder::ForFiles(FileSystem& files, const Path& folder) {
  RequireNoFiles(files, folder);
  // One that exists may be a mount point, or somebody's working directory, so it is not replaced.
  const Path hidden = files.Exists(folder) ? folder / kUnfinishedName
                                           : folder.Parent() / (".forage-" + folder.Name());
  files.MakeFolders(hidden);
  HFileFolder staging(files, hidden, false);
  for (const FileInfo& left : files.List(hidden)) {  // By a run that was killed.
    if (!IsOfLock(left)) files.Remove(left.path);
  }
  return staging;
}

HFileFolder HFileFolder::Finished(FileSystem& files, const Path& folder) {
  if (files.Exists(folder / kSplitsName)) return {files, folder, true};
  throw Error({files.MachinePath(folder),
               files.Exists(folder) ? "it has no file _splits, so forage did not finish writing it"
                                    : "there is no such folder",
               "name a folder from --hfiles, or one that a load has kept"});
}

HFileFolder::HFileFolder(FileSystem& files, Path path, bool is_kept)
    : files_(files),
      path_(std::move(path)),
      lock_(files.TryLock(path_ / kFolderLockName, LockMode::kExclusive)),
      is_kept_(is_kept) {
  if (!lock_) throw Error({files.MachinePath(path_), "another export is using it", "let that end"});
}

HFileFolder::~HFileFolder() {
  if (!lock_ || is_kept_) return;
  try {
    files_.Remove(path_ / kSplitsName);
    files_.Remove(path_);
  } catch (const Error& error) {
    PrintMessage(fmt::format("The staged HFiles could not be removed: {}", error.what()));
  }
}

void HFileFolder::Finish(const std::vector<std::string>& split_keys) {
  WriteDurably(kSplitsName, SplitKeyLines(split_keys));
}

void HFileFolder::Publish(const Path& folder, std::int64_t cells) {
  WriteDurably(kCellsName, std::to_string(cells) + '\n');
  RequireNoFiles(files_, folder);
  if (folder.Contains(path_)) {
    for (const FileInfo& entry : files_.List(path_)) {
      if (entry.path.Name() != kSplitsName && !IsOfLock(entry))
        files_.Rename(entry.path, folder / entry.path.Name());
    }
    files_.Sync(folder);
    files_.Rename(path_ / kSplitsName, folder / kSplitsName);
    return files_.Sync(folder);
  }
  files_.Rename(path_, folder);
  lock_.reset();
  for (const FileInfo& entry : files_.List(folder)) {
    if (IsOfLock(entry)) files_.Remove(entry.path);
  }
  files_.Sync(folder.Parent());
}

std::vector<std::string> HFileFolder::SplitKeys() const {
  return ParseSplitKeys(files_.ReadAll(path_ / kSplitsName), '\n');
}

std::optional<std::string> HFileFolder::TableUrl() const {
  if (!files_.Exists(path_ / kTargetName)) return std::nullopt;
  return files_.ReadAll(path_ / kTargetName);
}

std::optional<std::int64_t> HFileFolder::PublishedCells() const {
  if (!files_.Exists(path_ / kCellsName)) return std::nullopt;
  return ParseInteger(Trim(files_.ReadAll(path_ / kCellsName))).value_or(-1);
}

void HFileFolder::SetTableUrl(const std::string& url) {
  files_.Remove(path_ / kTargetName);
  WriteDurably(kTargetName, url);
}

void HFileFolder::WriteDurably(const std::string& name, const std::string& text) {
  files_.Append(path_ / name, text);
  files_.Sync(path_ / name);
  files_.Sync(path_);
}

std::string AdoptCommand(FileSystem& files, const Path& folder, const std::string& table_url) {
  return fmt::format(
      "forage export --from-hfiles {} {}",
      ShellQuoted(files.IsOnMachine(folder) ? files.MachinePath(folder) : files.Uri(folder)),
      ShellQuoted(table_url));
}

}  // namespace forage::hbase
