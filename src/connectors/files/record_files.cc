#include "connectors/files/record_files.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/cancellation.h"
#include "base/pipe_log.h"
#include "base/text.h"
#include "catalog/table.h"
#include "storage/glob.h"
#include "storage/local_file_system.h"
#include "warehouse/acid/acid_folders.h"
#include "warehouse/iceberg_folders.h"

namespace forage::files {
namespace {

constexpr std::string_view kStandardInput = "-";

// Its stamp changes also with a write that sets the file's time back.
FileVersion VersionOnMachine(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) throw SystemError(path, "cannot read", errno);
  return {fmt::format("{}.{}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec),
          fmt::format("{}:{}:{}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                      status.st_ctim.tv_nsec),
          status.st_ctim.tv_sec};
}

bool IsPipe(const std::string& path) {
  return path == kStandardInput || !std::filesystem::is_regular_file(path);
}

template <typename Stamp>
void WatchForChange(RecordInput& input, const Stamp& stamp) {
  input.check_unchanged = [name = input.name, stamp, first = stamp()] {
    if (stamp() == first) return;
    throw TransientError(
        {name, "the file changed while it was read", "import it once it is complete"});
  };
}

void CopyToEnd(int descriptor, const std::string& name, ScratchFile& scratch) {
  constexpr int kCancelCheckMilliseconds = 200;
  std::string piece(1 << 20, '\0');
  while (true) {
    ThrowIfCancelled();
    pollfd waiting = {.fd = descriptor, .events = POLLIN};
    if (poll(&waiting, 1, kCancelCheckMilliseconds) <= 0) continue;
    const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, piece.data(), piece.size()));
    if (size < 0) throw SystemError(name, "cannot read", errno);
    if (size == 0) return CheckPipeWriters(descriptor, name);
    scratch.Append({piece.data(), static_cast<std::size_t>(size)});
  }
}

std::shared_ptr<const InputFile> CopyOfPipe(const std::string& path, ScratchFile& scratch) {
  const std::size_t begin_byte = scratch.size_bytes();
  if (path == kStandardInput) {
    CopyToEnd(STDIN_FILENO, RecordFileName(path), scratch);
  } else {
    const std::unique_ptr<FILE, int (*)(FILE*)> pipe(std::fopen(path.c_str(), "re"), std::fclose);
    if (!pipe) throw SystemError(path, "cannot open", errno);
    CopyToEnd(fileno(pipe.get()), path, scratch);
  }
  return scratch.From(begin_byte);
}

// Spark's rule: a partition's folder may start with _ too, and 'hadoop fs -put' is still writing a
// file that ends in ._COPYING_.
bool IsSkippedName(const std::string& name) {
  if (name.ends_with("._COPYING_")) return true;
  return IsHiddenName(name) && (name[0] == '.' || name.find('=') == std::string::npos);
}

// The folders of these formats hold rows that have since been replaced or deleted.
void CheckIsPlainFolder(const FileInfo& entry) {
  const std::string name = entry.path.Name();
  const bool is_acid = name == "_orc_acid_version" || name.starts_with("delete_delta_") ||
                       (entry.is_folder && IsAcidFolderName(name));
  if (name != "_delta_log" && name != ".hoodie" && !is_acid) return;
  throw Error({Printable(entry.path.Parent().absolute()),
               "it holds a Delta Lake, Hudi or Hive ACID table, and those are not supported",
               "write its rows out as plain files first"});
}

struct FoundPaths {
  std::vector<FileInfo> files;
  std::vector<Path> skipped;
};

void AddFilesBelow(FileSystem& files, const FileInfo& entry, FoundPaths& found) {
  if (!entry.is_folder) return found.files.push_back(entry);
  for (const FileInfo& child : files.List(entry.path)) {
    CheckIsPlainFolder(child);
    IsSkippedName(child.path.Name()) ? found.skipped.push_back(child.path)
                                     : AddFilesBelow(files, child, found);
  }
}

// _SUCCESS holds no rows, but _january.csv among other CSV files may.
void CheckSkipsNoRecords(const FoundPaths& found) {
  if (found.files.empty()) return;
  const std::optional<RecordFormat> format = RecordFormatOfFile(found.files[0].path.Name());
  for (const Path& path : found.skipped) {
    if (!format || !path.Name().starts_with('_') || RecordFormatOfFile(path.Name()) != format)
      continue;
    throw Error({Printable(path.Name()),
                 "Hadoop skips names that start with _, but this file may hold rows",
                 "rename it, or leave it out with a glob such as 'FOLDER/[^_]*'"});
  }
}

bool HasWildcard(const std::string& name) {
  return name.find_first_of("*?[{") != std::string::npos;
}

// The first `typed_names` of the path are those that the user wrote out. Of these, only the
// partition folders at the end count: one further up has nothing to do with the files.
std::vector<PartitionFolder> PartitionFoldersOf(const std::string& path, std::size_t typed_names) {
  std::vector<PartitionFolder> folders;
  const std::vector<std::string> names = Split(path, '/');
  for (std::size_t i = 0; i + 1 < names.size(); ++i) {
    const std::size_t equals = names[i].find('=');
    if (equals == 0 || equals == std::string::npos) {
      if (i < typed_names && !names[i].empty() && names[i] != ".") folders.clear();
      continue;
    }
    PartitionFolder folder{PercentDecode(names[i].substr(0, equals)),
                           PercentDecode(names[i].substr(equals + 1)), i < typed_names};
    if (!IsValidUtf8(folder.key + *folder.value)) {
      throw Error(
          {Printable(path), "a folder's name is not UTF-8", "rename it, or add --ignore-folders"});
    }
    if (folder.value == kDefaultPartitionValue) folder.value.reset();
    folders.push_back(std::move(folder));
  }
  return folders;
}

// The root counts as one name.
Path FirstNames(Path path, std::size_t count) {
  while (!path.IsRoot() &&
         std::ranges::count(path.absolute(), '/') >= static_cast<std::ptrdiff_t>(count))
    path = path.Parent();
  return path;
}

// It skips the names, such as _SUCCESS and _temporary, that only a wildcard let in.
void AddMatches(FileSystem& files, const Path& pattern, FoundPaths& found) {
  const std::vector<std::string> wanted = Split(pattern.absolute(), '/');
  for (const FileInfo& match : Glob(files, pattern)) {
    const std::vector<std::string> names = Split(match.path.absolute(), '/');
    std::size_t at = 0;
    while (at < names.size() &&
           (!IsSkippedName(names[at]) || (at < wanted.size() && IsHiddenName(wanted[at]))))
      ++at;
    if (at == names.size()) AddFilesBelow(files, match, found);
    if (at + 1 == names.size()) found.skipped.push_back(match.path);
  }
}

}  // namespace

std::vector<RecordFile> RecordFiles::Find(const std::string& location, bool may_be_empty) const {
  std::error_code reported_on_opening;
  if (remote_ == nullptr && (location == kStandardInput ||
                             (std::filesystem::exists(location, reported_on_opening) &&
                              !std::filesystem::is_directory(location, reported_on_opening)))) {
    return {{location, PartitionFoldersOf(location, location.size()),
             location.substr(location.rfind('/') + 1)}};
  }

  // The working directory's own name is no pattern.
  const bool is_below = !location.starts_with('/') && location.find("..") == std::string::npos;
  LocalFileSystem here(std::filesystem::current_path());
  FileSystem& files = remote_ != nullptr ? *remote_ : here;
  const Path pattern =
      is_below || remote_ != nullptr ? Path() / location : Path::OnMachine(location);
  const std::optional<FileInfo> itself = files.Stat(pattern);
  if (itself && itself->is_folder) {
    CheckOutsideIcebergTables(
        files, pattern,
        "query the table; CREATE EXTERNAL TABLE ... STORED BY ICEBERG registers another catalog's");
  }
  FoundPaths paths;
  itself ? AddFilesBelow(files, *itself, paths) : AddMatches(files, pattern, paths);
  const std::vector<std::string> names = Split(pattern.absolute(), '/');
  const std::size_t typed_names = itself ? (pattern.IsRoot() ? 1 : names.size())
                                         : std::ranges::find_if(names, HasWildcard) - names.begin();
  const Path typed = FirstNames(pattern, typed_names);
  if (paths.files.empty() && !(may_be_empty && files.Exists(typed))) {
    const std::string_view where = remote_ == nullptr ? " on this machine"
                                   : server_.empty()  ? " in forage's file system"
                                                      : "";
    throw Error({Printable(server_ + location),
                 itself ? "the folder holds no files"
                        : fmt::format("no file{} has or matches this name", where),
                 remote_ == nullptr ? "check the path and the working directory"
                 : server_.empty()  ? "check the path with forage fs -ls"
                                    : "check the path"});
  }
  CheckSkipsNoRecords(paths);

  std::vector<RecordFile> found;
  found.reserve(paths.files.size());
  for (const FileInfo& file : paths.files) {
    const std::string& path = file.path.absolute();
    found.push_back({path.substr(is_below ? 1 : 0), PartitionFoldersOf(path, typed_names),
                     file.path == typed
                         ? file.path.Name()
                         : path.substr(typed.IsRoot() ? 1 : typed.absolute().size() + 1),
                     remote_ != nullptr ? file : FileInfo()});
  }
  return found;
}

std::string RecordFiles::WholePath(const RecordFile& file) const {
  return remote_ != nullptr ? server_ + file.path : Path::OnMachine(file.path).ToString();
}

FileVersion RecordFiles::VersionOf(const RecordFile& file) const {
  if (remote_ != nullptr) {
    const std::int64_t seconds = file.listed.modified_seconds;
    return {std::to_string(seconds), fmt::format("{}:{}", file.listed.size_bytes, seconds),
            seconds};
  }
  if (!IsPipe(file.path)) return VersionOnMachine(file.path);
  throw UsageError({RecordFileName(file.path), "--new-files cannot remember a pipe",
                    "write its rows to a file first"});
}

RecordInput RecordFiles::Open(const std::string& path, ScratchFile& scratch) const {
  RecordInput input{.name = RecordFileName(server_ + path), .codec_suffix = path};
  if (remote_ != nullptr) {
    input.open = [files = remote_, path] { return files->Open(Path() / path); };
    WatchForChange(input, [files = remote_, path] {
      const FileInfo info = files->Stat(Path() / path).value_or(FileInfo());
      return std::pair(info.size_bytes, info.modified_seconds);
    });
    return input;
  }
  if (IsPipe(path)) {
    input.open = [copy = CopyOfPipe(path, scratch)] { return copy; };
    return input;
  }
  input.open = [path] { return LocalFileSystem("/").Open(Path::OnMachine(path)); };
  WatchForChange(input, [path] { return VersionOnMachine(path).stamp; });
  return input;
}

std::string RecordFileName(const std::string& location) {
  return location == kStandardInput ? "standard input" : Printable(location);
}

}  // namespace forage::files
