#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "commit/transaction.h"
#include "storage/copying_name.h"
#include "warehouse/fs/fs_shell.h"
#include "warehouse/table_folders.h"

namespace forage {

// A file or folder, with the name that output shows for it: a relative path stays relative.
struct FsItem {
  FileInfo info;
  std::string shown;
};

// Where a path with no scheme lies.
enum class FsSide { kForage, kMachine };

// One run of a verb. Failures are worded as Hadoop's, since scripts look for those words.
class FsCall {
 public:
  // `files` is the store's, or a snapshot's.
  FsCall(const Store& store, FileSystem& files, const FsOutput& output, std::string verb)
      : store(store), files(files), output(output), verb_(std::move(verb)) {}

  bool Has(std::string_view flag) const { return flags.contains(flag); }

  // Reports an Error of the action, and goes on.
  void Try(const std::function<void()>& action);
  void Warn(std::string_view text) const;

  // Refuses forage's own entries. Nothing need exist there.
  FsItem Name(std::string_view text, FsSide side = FsSide::kForage) const;
  std::vector<FsItem> Match(std::string_view pattern, FsSide side = FsSide::kForage) const;
  // The same, but throws if nothing matches.
  std::vector<FsItem> Expand(std::string_view pattern, FsSide side = FsSide::kForage) const;
  // Tries the action on all that the operands match.
  void ForEachMatch(const std::function<void(const FsItem&)>& action);

  // Without forage's own entries.
  std::vector<FsItem> Children(const FsItem& folder) const;

  // The item, then all that it holds at any depth. Links are not followed.
  void Walk(const FsItem& item, const std::function<void(const FsItem&)>& visit);

  // Makes a folder that every cluster has, such as /tmp, when it is first needed.
  void ProvideUsualFolder(const Path& folder) const;
  // Throws unless the path's parent is a folder.
  void CheckParent(const FsItem& item) const;

  std::unique_ptr<InputFile> Open(const FsItem& file) const;
  void ReadPieces(const FsItem& file, const std::function<void(std::string_view)>& take) const;

  // With links resolved. One file can have a name on both sides, so this is the machine's name.
  Path RealPath(const Path& path) const;
  // The tables whose folders hold one of the paths, or lie in one.
  std::vector<Resource> TablesAt(const std::vector<Path>& paths) const;
  // Refuses to change part of an Iceberg table's folder. The whole of it may go, or be copied.
  void CheckMayChange(const Path& path) const;
  // Waits for those tables' writers. Without that, a compaction or a merge could undo a change.
  [[nodiscard]] Locks LockTablesAt(const std::vector<Path>& paths) const;
  // Makes a change to the paths that no query sees in part: by `make`, or while a query reads them
  // by a commit of what `plan` plans, which keeps the old files for it. Lock their tables first.
  void Change(const std::vector<Path>& paths, const std::function<void()>& make,
              const std::function<void(Transaction&)>& plan, bool frees_space = false) const;
  // These two are such changes.
  void RemoveForGood(const std::vector<Path>& paths) const;
  void ReplaceFile(const Path& from, const Path& to) const;

  const Store& store;
  FileSystem& files;
  const FsOutput& output;
  std::set<std::string, std::less<>> flags;
  std::vector<std::string> operands;
  int exit_code = 0;

 private:
  std::string verb_;
  mutable std::set<Path> changeable_folders_;
  mutable TableFolders table_folders_{store};
};

Error FsFailure(const FsItem& item, std::string cause, std::string fix = "");
FsItem ChildOf(const FsItem& folder, const std::string& name);

// An unfinished copy or a Hadoop checksum: no part of the data around it.
bool IsSideFile(std::string_view name);

// fs_inspect.cc
void FsList(FsCall& call);
void FsDiskUsage(FsCall& call);
void FsDiskFree(FsCall& call);
void FsFind(FsCall& call);
void FsCount(FsCall& call);
void FsStat(FsCall& call);
void FsTest(FsCall& call);
void FsCat(FsCall& call);
void FsText(FsCall& call);
void FsHead(FsCall& call);
void FsTail(FsCall& call);

// fs_change.cc
void FsMakeFolder(FsCall& call);
void FsTouch(FsCall& call);
void FsRemove(FsCall& call);
void FsRemoveFolder(FsCall& call);
void FsExpunge(FsCall& call);

// fs_attributes.cc
void FsChangeMode(FsCall& call);
void FsChangeOwner(FsCall& call);
void FsChangeGroup(FsCall& call);
void FsSetReplication(FsCall& call);
struct FsAttributes {
  unsigned mode = 0;
  std::string owner;
  std::string group;
  int copies = 0;
};
FsAttributes AttributesOf(const FsCall& call, const FsItem& item);
// As in "rwxr-xr-x".
std::string ModeText(unsigned mode);

// fs_copy.cc
void FsPut(FsCall& call);
void FsMoveFromLocal(FsCall& call);
void FsGet(FsCall& call);
void FsCopy(FsCall& call);
void FsMove(FsCall& call);
void FsGetMerge(FsCall& call);
void FsAppend(FsCall& call);

// Whether a folder holds one of forage's own entries, at any depth.
bool HoldsControlEntry(FileSystem& files, const FileInfo& entry);

}  // namespace forage
