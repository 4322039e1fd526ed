#include <fmt/format.h>

#include <ctime>

#include "commit/transaction.h"
#include "commit/trash.h"
#include "warehouse/fs/fs_call.h"

namespace forage {
namespace {

// A running command keeps its locks and its staged files, and so the folders above them stay.
// False if the item is one of those.
bool ListRemovable(const FsCall& call, const FsItem& item, std::vector<Path>& paths) {
  if (item.info.path.IsRoot()) throw FsFailure(item, "Cannot delete the root");
  if (!HoldsControlEntry(call.files, item.info)) {
    paths.push_back(item.info.path);
    return true;
  }
  for (const FsItem& child : call.Children(item)) ListRemovable(call, child, paths);
  return false;
}

void RemoveToTrash(const FsCall& call, const std::vector<Path>& paths) {
  Transaction transaction(call.store, {}, {.description = "forage fs -rm"});
  for (const Path& path : paths) transaction.Remove(path);
  transaction.Commit();
}

void RemoveMatches(FsCall& call, const std::string& operand) {
  std::vector<Path> matched;
  for (const FsItem& item : call.Match(operand)) {
    if (!item.info.path.IsRoot()) matched.push_back(item.info.path);
  }
  const Locks locks = matched.empty() ? Locks() : call.LockTablesAt(matched);
  // The statement that held the locks may have changed the files.
  const std::vector<FsItem> items = call.Has("-f") ? call.Match(operand) : call.Expand(operand);
  std::vector<Path> paths;
  std::string report;
  for (const FsItem& item : items) {
    call.Try([&] {
      if (item.info.is_folder && !call.Has("-r") && !call.Has("-R")) {
        throw FsFailure(item, "Is a directory", "add -r to remove it with all that it holds");
      }
      if (ListRemovable(call, item, paths)) {
        report += fmt::format("Deleted {}\n", item.shown);
      } else {
        call.Warn(FsFailure(item, "Emptied, but kept for forage's own entries in it").what());
      }
    });
  }
  if (paths.empty()) return;
  // As in Hadoop, the machine's own files have no trash.
  if (call.Has("-skipTrash") ||
      paths.front().on_machine() != call.store.control_folder.on_machine()) {
    call.RemoveForGood(paths);
  } else {
    RemoveToTrash(call, paths);
  }
  call.output.result(report);
}

}  // namespace

void FsMakeFolder(FsCall& call) {
  for (const std::string& operand : call.operands) {
    call.Try([&] {
      const FsItem folder = call.Name(operand);
      if (const auto found = call.files.Stat(folder.info.path)) {
        if (!found->is_folder) throw FsFailure(folder, "Is not a directory");
        if (!call.Has("-p")) throw FsFailure(folder, "File exists");
      }
      if (!call.Has("-p")) call.CheckParent(folder);
      call.files.MakeFolders(folder.info.path);
    });
  }
}

void FsTouch(FsCall& call) {
  for (const std::string& operand : call.operands) {
    call.Try([&] {
      std::vector<FsItem> items = call.Match(operand);
      if (items.empty() && !call.Has("-c")) items.push_back(call.Name(operand));
      for (const FsItem& item : items) {
        if (call.Has("-z")) {
          if (item.info.is_folder) throw FsFailure(item, "Is a directory");
          if (item.info.size_bytes > 0) throw FsFailure(item, "Not a zero-length file");
        }
        call.CheckParent(item);
        if (!item.info.is_folder) call.files.Append(item.info.path, "");
        call.files.SetModified(item.info.path, std::time(nullptr));
        call.files.Sync(item.info.path.Parent());
      }
    });
  }
}

void FsRemove(FsCall& call) {
  for (const std::string& operand : call.operands) {
    call.Try([&] { RemoveMatches(call, operand); });
  }
}

void FsExpunge(FsCall& call) {
  ExpireTrash(call.store);
  if (call.Has("-immediate")) PurgeTrash(call.store, ListTrash(call.store));
}

void FsRemoveFolder(FsCall& call) {
  call.ForEachMatch([&](const FsItem& item) {
    if (!item.info.is_folder) throw FsFailure(item, "Is not a directory");
    if (!call.files.List(item.info.path).empty()) {
      if (call.Has("--ignore-fail-on-non-empty")) return;
      throw FsFailure(item, "Directory is not empty");
    }
    std::vector<Path> paths;
    ListRemovable(call, item, paths);
    for (const Path& path : paths) call.files.Remove(path);
    call.files.Sync(item.info.path.Parent());
  });
}

}  // namespace forage
