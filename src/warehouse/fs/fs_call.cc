#include "warehouse/fs/fs_call.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/cancellation.h"
#include "base/pipe_log.h"
#include "base/text.h"
#include "commit/footprint.h"
#include "commit/journal.h"
#include "commit/snapshot_files.h"
#include "storage/glob.h"
#include "storage/local_input_file.h"
#include "warehouse/iceberg_folders.h"

namespace forage {
namespace {

bool LiesInControlEntry(const Path& path) {
  return std::ranges::any_of(Split(path.absolute(), '/'), IsControlName);
}

bool IsRelativeText(std::string_view text) {
  return !text.starts_with('/') && text.find(":/") == std::string_view::npos;
}

Path ParseFsPath(std::string_view text, FsSide side) {
  return side == FsSide::kMachine ? Path::OnMachine(text) : Path::Parse(text);
}

std::string ShownName(const Path& path, std::string_view typed, FsSide side) {
  if (IsRelativeText(typed)) {
    return std::filesystem::path(path.absolute())
        .lexically_relative(ParseFsPath(".", side).absolute());
  }
  return path.on_machine() && side == FsSide::kForage ? "file://" + path.absolute()
                                                      : path.absolute();
}

}  // namespace

void FsCall::Try(const std::function<void()>& action) {
  try {
    ThrowIfCancelled();
    action();
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    Warn(error.what());
    exit_code = 1;
  }
}

void FsCall::Warn(std::string_view text) const {
  output.message(fmt::format("{}: {}", verb_, text));
}

FsItem FsCall::Name(std::string_view text, FsSide side) const {
  const Path path = ParseFsPath(text, side);
  FsItem item = {{path}, ShownName(path, text, side)};
  if (LiesInControlEntry(path)) {
    throw FsFailure(item, "Permission denied", "names that start with .forage are forage's own");
  }
  return item;
}

std::vector<FsItem> FsCall::Match(std::string_view pattern, FsSide side) const {
  const Path path = Name(pattern, side).info.path;
  std::vector<FileInfo> matches = Glob(files, path);
  std::erase_if(matches, [&](const FileInfo& match) {
    return LiesInControlEntry(match.path) ||
           (IsSideFile(match.path.Name()) && !path.Name().starts_with('.'));
  });
  // A name such as "a[1].txt" needs no escapes when it is no pattern for anything else.
  if (const auto itself = matches.empty() ? files.Stat(path) : std::nullopt) {
    matches.push_back(*itself);
  }
  std::vector<FsItem> items;
  items.reserve(matches.size());
  for (const FileInfo& match : matches)
    items.push_back({match, ShownName(match.path, pattern, side)});
  return items;
}

std::vector<FsItem> FsCall::Expand(std::string_view pattern, FsSide side) const {
  std::vector<FsItem> items = Match(pattern, side);
  if (!items.empty()) return items;
  const FsItem missing = Name(pattern, side);
  const std::string& absolute = missing.info.path.absolute();
  std::error_code ignored;
  throw FsFailure(missing, "No such file or directory",
                  std::filesystem::exists(absolute, ignored)
                      ? "for the one on this machine, write file://" + absolute
                      : "");
}

void FsCall::ForEachMatch(const std::function<void(const FsItem&)>& action) {
  for (const std::string& operand : operands) {
    Try([&] {
      for (const FsItem& item : Expand(operand)) Try([&] { action(item); });
    });
  }
}

std::vector<FsItem> FsCall::Children(const FsItem& folder) const {
  ThrowIfCancelled();
  std::vector<FsItem> children;
  for (FileInfo& entry : files.List(folder.info.path)) {
    if (IsControlName(entry.path.Name())) continue;
    children.push_back(ChildOf(folder, entry.path.Name()));
    children.back().info = std::move(entry);
  }
  return children;
}

void FsCall::Walk(const FsItem& item, const std::function<void(const FsItem&)>& visit) {
  visit(item);
  if (!item.info.is_folder) return;
  for (const FsItem& child : Children(item)) {
    if (std::filesystem::is_symlink(files.MachinePath(child.info.path))) continue;
    Try([&] { Walk(child, visit); });
  }
}

void FsCall::ProvideUsualFolder(const Path& folder) const {
  for (const std::string_view usual : {"/tmp", "/user/hive/warehouse", "."}) {
    if (folder.Contains(Path::Parse(usual))) files.MakeFolders(folder);
  }
}

void FsCall::CheckParent(const FsItem& item) const {
  ProvideUsualFolder(item.info.path.Parent());
  const auto parent = files.Stat(item.info.path.Parent());
  if (!parent) throw FsFailure(item, "No such file or directory", "make its folder with -mkdir -p");
  if (!parent->is_folder) throw FsFailure(item, "Parent path is not a directory");
}

std::unique_ptr<InputFile> FsCall::Open(const FsItem& file) const {
  if (file.info.is_folder) throw FsFailure(file, "Is a directory");
  if (!Has("-ignoreCrc") || !files.IsOnMachine(file.info.path)) return files.Open(file.info.path);
  std::unique_ptr<InputFile> input;
  WithMachinePath(files, file.info.path, [&](const std::string& name) {
    input = std::make_unique<LocalInputFile>(name, /*checks=*/false);
  });
  return input;
}

void FsCall::ReadPieces(const FsItem& file,
                        const std::function<void(std::string_view)>& take) const {
  if (file.info.is_folder) throw FsFailure(file, "Is a directory");
  std::string piece(1 << 20, '\0');
  const auto pass_on = [&](std::size_t size) {
    ThrowIfCancelled();
    if (size > 0) take({piece.data(), size});
    return size;
  };
  const bool is_stdin = file.info.path.absolute() == "/dev/stdin";
  if (!file.info.path.on_machine() || (file.info.size_bytes > 0 && !is_stdin)) {
    const std::unique_ptr<InputFile> input = Open(file);
    for (std::int64_t offset = 0; offset < input->size_bytes(); offset += std::ssize(piece)) {
      pass_on(input->ReadAt(offset, piece));
    }
    return;
  }
  // It may be a pipe, which has no size and no offsets.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(
      is_stdin ? nullptr : std::fopen(file.info.path.absolute().c_str(), "rbe"), std::fclose);
  std::FILE* stream = is_stdin ? stdin : opened.get();
  if (stream == nullptr) throw SystemError(file.shown, "cannot open", errno);
  while (std::feof(stream) == 0) {
    const std::size_t size = std::fread(piece.data(), 1, piece.size(), stream);
    if (std::ferror(stream) != 0) throw SystemError(file.shown, "cannot read", errno);
    pass_on(size);
  }
  CheckPipeWriters(fileno(stream), file.shown);
}

Path FsCall::RealPath(const Path& path) const { return forage::RealPath(files, path); }

std::vector<Resource> FsCall::TablesAt(const std::vector<Path>& paths) const {
  std::set<Resource> tables;
  for (const Path& path : paths) {
    for (const LocatedTable& table : table_folders_.Overlapping(RealPath(path)))
      tables.insert(TableResource(table.name));
  }
  return {tables.begin(), tables.end()};
}

void FsCall::CheckMayChange(const Path& path) const {
  if (changeable_folders_.contains(path.Parent())) return;
  CheckOutsideIcebergTables(files, path.Parent(),
                            "change its rows with 'forage sql' or 'forage import'");
  changeable_folders_.insert(path.Parent());
}

Locks FsCall::LockTablesAt(const std::vector<Path>& paths) const {
  const std::vector<Resource> tables = TablesAt(paths);
  if (tables.empty()) return {};
  for (const Path& path : paths) CheckMayChange(path);
  Locks locks = AcquireLocks(store, tables, "forage fs -" + verb_);
  Recover(store, tables);
  return locks;
}

void FsCall::Change(const std::vector<Path>& paths, const std::function<void()>& make,
                    const std::function<void(Transaction&)>& plan, bool frees_space) const {
  if (TablesAt(paths).empty() && !HasReaders(store, paths)) return make();
  Transaction transaction(store, {},
                          {.description = "forage fs -" + verb_, .frees_space = frees_space});
  if (transaction.TryToKeepReadersOut(paths)) return make();
  transaction.SkipTrash();
  plan(transaction);
  transaction.Commit();
}

void FsCall::RemoveForGood(const std::vector<Path>& paths) const {
  const auto remove = [&] {
    std::set<Path> parents;
    for (const Path& path : paths) {
      files.Remove(path);
      parents.insert(path.Parent());
    }
    for (const Path& parent : parents) files.Sync(parent);
  };
  const auto plan = [&](Transaction& transaction) {
    for (const Path& path : paths) transaction.Remove(path);
  };
  Change(paths, remove, plan, /*frees_space=*/true);
}

void FsCall::ReplaceFile(const Path& from, const Path& to) const {
  Change(
      {to}, [&] { files.Replace(from, to); },
      [&](Transaction& transaction) {
        transaction.Remove(to);
        transaction.Move(from, to);
      });
}

Error FsFailure(const FsItem& item, std::string cause, std::string fix) {
  return Error({fmt::format("`{}'", Printable(item.shown)), std::move(cause), std::move(fix)});
}

FsItem ChildOf(const FsItem& folder, const std::string& name) {
  return {
      {folder.info.path / name},
      folder.shown == "." ? name : folder.shown + (folder.shown.ends_with('/') ? "" : "/") + name};
}

bool IsSideFile(std::string_view name) {
  return name.starts_with(kCopyingPrefix) || (name.starts_with('.') && name.ends_with(".crc"));
}

bool HoldsControlEntry(FileSystem& files, const FileInfo& entry) {
  // Removing or moving a link leaves what it points to alone.
  if (!entry.is_folder || std::filesystem::is_symlink(files.MachinePath(entry.path))) return false;
  return std::ranges::any_of(files.List(entry.path), [&](const FileInfo& child) {
    return IsControlName(child.path.Name()) || HoldsControlEntry(files, child);
  });
}

}  // namespace forage
