#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/cancellation.h"
#include "storage/keep_permissions.h"
#include "warehouse/fs/fs_call.h"

namespace forage {
namespace {

// Gives `use` a free, hidden name, and removes what it has made there if it fails.
void WithHiddenPathBeside(const FsCall& call, const Path& path,
                          const std::function<void(const Path&)>& use) {
  const Path hidden = path.Parent() / NewCopyingName();
  try {
    use(hidden);
  } catch (const CommitUnknown&) {
    throw;  // Recovery needs the file.
  } catch (const std::exception&) {
    call.files.Remove(hidden);
    throw;
  }
}

// Builds a file or folder under a hidden name beside its target, then renames it.
void PublishWhole(const FsCall& call, const FsItem& target,
                  const std::function<void(const Path&)>& build) {
  const Path& path = target.info.path;
  const auto existing = call.files.Stat(path);
  if (existing &&
      (existing->is_folder || (call.files.IsOnMachine(path) &&
                               !std::filesystem::is_regular_file(call.files.MachinePath(path))))) {
    throw FsFailure(target, existing->is_folder ? "Is a directory" : "Is not a regular file");
  }
  call.CheckParent(target);
  if (!path.on_machine()) call.CheckMayChange(path);
  WithHiddenPathBeside(call, path, [&](const Path& hidden) {
    build(hidden);
    // A new file disturbs no statement, which has listed its files already or will find it whole.
    const Locks locks = existing ? call.LockTablesAt({path}) : Locks();
    ThrowIfCancelled();
    existing ? call.ReplaceFile(hidden, path) : call.files.Rename(hidden, path);
  });
  call.files.Sync(path.Parent());
}

void AppendFile(const FsCall& call, const FsItem& source, const Path& target) {
  call.files.Append(target, "");
  call.ReadPieces(source, [&](std::string_view piece) { call.files.Append(target, piece); });
}

std::vector<FsItem> ChildrenToCopy(const FsCall& call, const FsItem& folder) {
  std::vector<FsItem> children = call.Children(folder);
  std::erase_if(children, [](const FsItem& child) { return IsSideFile(child.info.path.Name()); });
  return children;
}

void CopyToNewPath(const FsCall& call, const FsItem& source, const Path& target) {
  if (source.info.is_folder) {
    call.files.MakeFolder(target);
    for (const FsItem& child : ChildrenToCopy(call, source)) {
      CopyToNewPath(call, child, target / child.info.path.Name());
    }
  } else {
    AppendFile(call, source, target);
  }
  if (call.Has("-p")) call.files.SetModified(target, source.info.modified_seconds);
  call.files.Sync(target);
}

void CheckApart(const FsCall& call, const FsItem& source, const FsItem& target) {
  const Path from = call.RealPath(source.info.path);
  const Path to = call.RealPath(target.info.path);
  if (!from.Contains(to)) return;
  throw FsFailure(source,
                  from == to ? "Is the same as its destination" : "Its destination lies inside it");
}

// A folder that is there already is merged into, as in Hadoop.
void CopyItem(FsCall& call, const FsItem& source, const FsItem& target) {
  const auto existing = call.files.Stat(target.info.path);
  if (existing && source.info.is_folder) {
    if (!existing->is_folder) throw FsFailure(target, "Is not a directory");
    for (const FsItem& child : ChildrenToCopy(call, source)) {
      call.Try([&] { CopyItem(call, child, ChildOf(target, child.info.path.Name())); });
    }
    return;
  }
  if (existing && !call.Has("-f")) throw FsFailure(target, "File exists");
  PublishWhole(call, target, [&](const Path& hidden) { CopyToNewPath(call, source, hidden); });
}

std::vector<FsItem> ExpandSources(FsCall& call, FsSide side) {
  std::vector<FsItem> sources;
  for (const std::string& operand : std::span(call.operands).first(call.operands.size() - 1)) {
    call.Try([&] {
      if (operand == "-" && side == FsSide::kMachine) {
        sources.push_back({{Path::OnMachine("/dev/stdin")}, "-"});
      } else {
        std::ranges::move(call.Expand(operand, side), std::back_inserter(sources));
      }
    });
  }
  return sources;
}

// The last operand is a folder to put the others in, or the new name of the only other.
void ForEachTransfer(FsCall& call, FsSide from, FsSide to,
                     const std::function<void(const FsItem&, const FsItem&)>& transfer) {
  if (call.operands.size() == 1) call.operands.emplace_back(".");
  const std::string& operand = call.operands.back();
  const std::vector<FsItem> sources = ExpandSources(call, from);
  if (sources.empty()) return;
  call.Try([&] {
    FsItem target = call.Name(operand, to);
    call.ProvideUsualFolder(target.info.path);
    const std::vector<FsItem> matches = call.Match(operand, to);
    if (matches.size() > 1) throw FsFailure(target, "Too many matches");
    if (!matches.empty()) target = matches[0];
    if (!target.info.is_folder && (sources.size() > 1 || operand.ends_with('/'))) {
      throw FsFailure(target, matches.empty() ? "No such file or directory" : "Is not a directory");
    }
    for (const FsItem& source : sources) {
      call.Try([&] {
        if (target.info.is_folder && source.shown == "-") throw FsFailure(target, "Is a directory");
        const FsItem own =
            target.info.is_folder ? ChildOf(target, source.info.path.Name()) : target;
        CheckApart(call, source, own);
        transfer(source, own);
      });
    }
  });
}

void CopyBetween(FsCall& call, FsSide from, FsSide to) {
  ForEachTransfer(call, from, to, [&](const FsItem& source, const FsItem& target) {
    CopyItem(call, source, target);
  });
}

void CheckMovable(const FsCall& call, const FsItem& source, const FsItem& target) {
  if (call.files.Exists(target.info.path)) throw FsFailure(target, "File exists");
  if (HoldsControlEntry(call.files, source.info)) {
    throw FsFailure(source, "Holds forage's own entries", "move what is in it, as FOLDER/*");
  }
}

void MovePath(const FsCall& call, const Path& from, const Path& to) {
  const auto move = [&] {
    call.files.Rename(from, to);
    call.files.Sync(to.Parent());
    call.files.Sync(from.Parent());
  };
  call.Change({from, to}, move, [&](Transaction& transaction) { transaction.Move(from, to); });
}

// A file that a query is reading does not grow. A longer copy takes its place.
void AddToFile(const FsCall& call, const FsItem& addition, const FsItem& target) {
  const Path& path = target.info.path;
  const auto append = [&] {
    AppendFile(call, addition, path);
    call.files.Sync(path);
  };
  call.Change({path}, append, [&](Transaction& transaction) {
    const Path longer = transaction.NewStagingFolder(path.Parent()) / path.Name();
    const std::optional<FileInfo> old = call.files.Stat(path);
    if (old) AppendFile(call, {*old, target.shown}, longer);
    AppendFile(call, addition, longer);
    call.files.Sync(longer);
    if (old) KeepPermissions(call.store.files, path, longer);
    transaction.Remove(path);
    transaction.Move(longer, path);
  });
}

// -getmerge takes no subfolders, and so would leave out their rows.
void CheckHoldsNoRows(const FsCall& call, const FsItem& subfolder) {
  if (IsHiddenName(subfolder.info.path.Name())) return;
  for (const FileInfo& file : call.files.ListDataFiles(subfolder.info.path)) {
    if (file.size_bytes == 0) continue;
    throw FsFailure(subfolder, "Is a directory, whose files would be left out",
                    "name the files or folders to merge with a wildcard, such as FOLDER/*");
  }
}

}  // namespace

void FsPut(FsCall& call) { CopyBetween(call, FsSide::kMachine, FsSide::kForage); }
void FsGet(FsCall& call) { CopyBetween(call, FsSide::kForage, FsSide::kMachine); }
void FsCopy(FsCall& call) { CopyBetween(call, FsSide::kForage, FsSide::kForage); }

void FsMoveFromLocal(FsCall& call) {
  ForEachTransfer(call, FsSide::kMachine, FsSide::kForage,
                  [&](const FsItem& source, const FsItem& target) {
                    const std::string& name = source.info.path.absolute();
                    if (name.starts_with("/dev/") && !name.starts_with("/dev/shm/")) {
                      throw FsFailure(source, "Is not a regular file", "use -put");
                    }
                    CheckMovable(call, source, target);
                    call.CheckMayChange(source.info.path);
                    CopyItem(call, source, target);
                    const Locks locks = call.LockTablesAt({source.info.path});
                    call.RemoveForGood({source.info.path});
                  });
}

void FsMove(FsCall& call) {
  ForEachTransfer(call, FsSide::kForage, FsSide::kForage,
                  [&](const FsItem& source, const FsItem& target) {
                    if (source.info.path.on_machine() != target.info.path.on_machine()) {
                      throw FsFailure(source, "Does not match target filesystem", "use -cp");
                    }
                    const Locks locks = call.LockTablesAt({source.info.path, target.info.path});
                    CheckMovable(call, source, target);
                    call.CheckParent(target);
                    MovePath(call, source.info.path, target.info.path);
                  });
}

void FsGetMerge(FsCall& call) {
  std::vector<FsItem> parts;
  for (const FsItem& source : ExpandSources(call, FsSide::kForage)) {
    for (FsItem& part :
         source.info.is_folder ? ChildrenToCopy(call, source) : std::vector{source}) {
      if (part.info.is_folder) {
        call.Try([&] { CheckHoldsNoRows(call, part); });
      } else if (part.info.size_bytes > 0 || !call.Has("-skip-empty-file")) {
        parts.push_back(std::move(part));
      }
    }
  }
  if (call.exit_code != 0) return;
  const auto merge = [&](const std::function<void(std::string_view)>& write) {
    for (const FsItem& part : parts) {
      call.ReadPieces(part, write);
      if (call.Has("-nl")) write("\n");
    }
  };
  call.Try([&] {
    if (call.operands.back() == "/dev/stdout") return merge(call.output.result);
    const FsItem target = call.Name(call.operands.back(), FsSide::kMachine);
    call.files.MakeFolders(target.info.path.Parent());
    PublishWhole(call, target, [&](const Path& hidden) {
      call.files.Append(hidden, "");
      merge([&](std::string_view piece) { call.files.Append(hidden, piece); });
      call.files.Sync(hidden);
    });
  });
}

void FsAppend(FsCall& call) {
  const std::vector<FsItem> sources = ExpandSources(call, FsSide::kMachine);
  if (call.exit_code != 0) return;
  call.Try([&] {
    const FsItem target = call.Name(call.operands.back());
    for (const FsItem& source : sources) {
      if (source.info.is_folder) throw FsFailure(source, "Is a directory");
      CheckApart(call, source, target);
    }
    call.files.MakeFolders(target.info.path.Parent());
    // The input is read first, as it may fail midway, or be a pipe from a query of the same table.
    WithHiddenPathBeside(call, target.info.path, [&](const Path& hidden) {
      for (const FsItem& source : sources) AppendFile(call, source, hidden);
      const Locks locks = call.LockTablesAt({target.info.path});
      // A cluster's file may have to be rewritten, which would lose a second writer's bytes.
      const Locks turn = call.files.IsOnMachine(hidden)
                             ? Locks()
                             : AcquireLocks(call.store, {FolderResource(target.info.path)},
                                            "forage fs -appendToFile");
      AddToFile(call, {{hidden}, target.shown}, target);
      call.files.Remove(hidden);
    });
    call.files.Sync(target.info.path.Parent());
  });
}

}  // namespace forage
