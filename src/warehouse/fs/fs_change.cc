#include <fmt/format.h>

#include <ctime>

#include "warehouse/fs/fs_call.h"

namespace forage {
namespace {

// A running command keeps its locks and its staged files, and so the folders above them stay.
bool RemoveAllButControlEntries(const FsCall& call, const FsItem& item) {
  if (item.info.path.IsRoot()) throw FsFailure(item, "Cannot delete the root");
  if (!HoldsControlEntry(call.files, item.info)) {
    call.files.Remove(item.info.path);
    return true;
  }
  for (const FsItem& child : call.Children(item)) RemoveAllButControlEntries(call, child);
  call.files.Sync(item.info.path);
  return false;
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
      if (items.empty()) items.push_back(call.Name(operand));
      for (const FsItem& item : items) {
        if (item.info.is_folder) throw FsFailure(item, "Is a directory");
        if (item.info.size_bytes > 0) throw FsFailure(item, "Not a zero-length file");
        call.CheckParent(item);
        call.files.Append(item.info.path, "");
        call.files.SetModified(item.info.path, std::time(nullptr));
        call.files.Sync(item.info.path.Parent());
      }
    });
  }
}

void FsRemove(FsCall& call) {
  const auto remove = [&](const FsItem& item) {
    if (item.info.is_folder && !call.Has("-r") && !call.Has("-R")) {
      throw FsFailure(item, "Is a directory", "add -r to remove it with all that it holds");
    }
    if (RemoveAllButControlEntries(call, item)) {
      call.files.Sync(item.info.path.Parent());
      call.output.result(fmt::format("Deleted {}\n", item.shown));
    } else {
      call.Warn(FsFailure(item, "Emptied, but kept for forage's own entries in it").what());
    }
  };
  for (const std::string& operand : call.operands) {
    call.Try([&] {
      for (const FsItem& item : call.Has("-f") ? call.Match(operand) : call.Expand(operand)) {
        call.Try([&] { remove(item); });
      }
    });
  }
}

void FsRemoveFolder(FsCall& call) {
  call.ForEachMatch([&](const FsItem& item) {
    if (!item.info.is_folder) throw FsFailure(item, "Is not a directory");
    if (!call.files.List(item.info.path).empty()) {
      if (call.Has("--ignore-fail-on-non-empty")) return;
      throw FsFailure(item, "Directory is not empty");
    }
    RemoveAllButControlEntries(call, item);
    call.files.Sync(item.info.path.Parent());
  });
}

}  // namespace forage
