#include "transfer/resources.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "base/cancellation.h"
#include "base/child_process.h"
#include "base/text.h"
#include "storage/descriptor.h"

namespace forage {
namespace {

namespace stdfs = std::filesystem;

void DownloadResource(FileSystem& files, const FileInfo& from, const stdfs::path& to) {
  if (from.is_folder) {
    stdfs::create_directory(to);
    for (const FileInfo& entry : files.List(from.path))
      DownloadResource(files, entry, to / entry.path.Name());
    return;
  }
  const std::unique_ptr<InputFile> input = files.Open(from.path);
  Descriptor output(to.string(), O_WRONLY | O_CREAT | O_TRUNC);
  std::string buffer(1 << 20, '\0');
  for (std::int64_t offset = 0; offset < input->size_bytes(); offset += std::ssize(buffer)) {
    ThrowIfCancelled();
    output.Write({buffer.data(), input->ReadAt(offset, buffer)});
  }
  output.CloseWritten();
}

// The file itself, or all the files within a folder.
std::vector<stdfs::path> FilesOfResource(const stdfs::path& path) {
  if (!stdfs::is_directory(path)) return {path};
  std::vector<stdfs::path> files;
  for (const auto& entry : stdfs::recursive_directory_iterator(path)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  return files;
}

// It changes when the resource is edited.
std::string StateOfResource(const stdfs::path& path) {
  std::string state;
  for (const stdfs::path& file : FilesOfResource(path)) {
    state += fmt::format("{} {} {}\n", file.string(), stdfs::file_size(file),
                         stdfs::last_write_time(file).time_since_epoch().count());
  }
  return state;
}

// As Hadoop, it goes by the name's ending, and takes any other archive for a plain file.
void PlaceResource(ResourceKind kind, const stdfs::path& from, const stdfs::path& to) {
  const std::string name = kind == ResourceKind::kArchive ? ToLower(from.string()) : "";
  const auto ignore = [](std::string_view /*printed*/) {};
  if (name.ends_with(".zip") || name.ends_with(".jar")) {
    RunChildProcess({"unzip", "-qo", from.string(), "-d", to.string()}, ignore);
  } else if (name.ends_with(".tar") || name.ends_with(".tar.gz") || name.ends_with(".tgz")) {
    stdfs::create_directory(to);
    RunChildProcess({"tar", "-xf", from.string(), "-C", to.string()}, ignore);
  } else {
    stdfs::copy(from, to, stdfs::copy_options::recursive);
  }
  for (const stdfs::path& file : FilesOfResource(to)) {
    if (stdfs::is_symlink(file)) continue;
    stdfs::permissions(file, stdfs::perms::owner_exec, stdfs::perm_options::add);
  }
}

}  // namespace

std::optional<ResourceKind> FindResourceKind(std::string_view word) {
  std::string name = ToUpper(word);
  if (name.ends_with('S')) name.pop_back();
  if (name == "FILE") return ResourceKind::kFile;
  if (name == "ARCHIVE") return ResourceKind::kArchive;
  if (name == "JAR") return ResourceKind::kJar;
  return std::nullopt;
}

const stdfs::path& AddedResources::Scratch() const {
  const stdfs::path parent = stdfs::absolute(engine::SpillParent(warehouse_.settings()));
  if (!scratch_ || scratch_->path().empty()) scratch_.emplace(parent);
  if (scratch_->path().empty()) throw SystemError(parent.string(), "cannot make a folder", EACCES);
  return scratch_->path();
}

stdfs::path AddedResources::Fetch(const std::string& text) {
  if (ToLower(text).starts_with("ivy:")) {
    throw Error({.cause = "ivy: addresses are not supported",
                 .fix = "download the jar and those that it needs, and add their paths"});
  }
  const bool has_scheme = text.find(":/") != std::string::npos;
  const Path path = has_scheme ? Path::Parse(text) : Path::OnMachine(text);
  std::error_code ignored;
  if (path.on_machine() && stdfs::exists(path.absolute(), ignored)) return path.absolute();
  const std::optional<FileInfo> stored =
      path.on_machine() ? std::nullopt : warehouse_.files().Stat(path);
  if (!stored) {
    throw Error({.cause = "there is no file " + Printable(has_scheme ? text : path.absolute()),
                 .fix = has_scheme ? "" : "for a file in the warehouse, write hdfs:///path"});
  }
  const stdfs::path folder = Scratch() / std::to_string(++fetched_count_);
  try {
    stdfs::create_directory(folder);
    DownloadResource(warehouse_.files(), *stored, folder / path.Name());
  } catch (const stdfs::filesystem_error& error) {
    throw SystemError(text, "cannot copy it to this machine", error.code().value());
  }
  return folder / path.Name();
}

void AddedResources::Add(ResourceKind kind, const std::string& text) {
  const std::size_t hash = text.find('#', text.rfind('/') + 1);
  Entry entry = {kind, text, "", Fetch(text.substr(0, hash))};
  entry.name = hash == std::string::npos ? entry.file.filename().string() : text.substr(hash + 1);
  if (entry.name.empty() || entry.name == "." || entry.name == "..")
    throw Error({.cause = Quoted(text) + " gives the file no name"});
  // The newer of two files of one name takes its place in the working folder.
  const auto same = std::ranges::find_if(entries_, [&](const Entry& old) {
    if (kind == ResourceKind::kJar) return old.kind == kind && old.text == text;
    return old.kind != ResourceKind::kJar && old.name == entry.name;
  });
  if (same == entries_.end()) {
    entries_.push_back(std::move(entry));
  } else {
    *same = std::move(entry);
  }
}

void AddedResources::Delete(ResourceKind kind, const std::string& text) {
  const stdfs::path file = Path::OnMachine(text).absolute();
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.kind == kind && (entry.text == text || entry.file == file);
  });
}

std::vector<std::string> AddedResources::List(ResourceKind kind) const {
  std::vector<std::string> texts;
  for (const Entry& entry : entries_) {
    if (entry.kind == kind) texts.push_back(entry.text);
  }
  return texts;
}

std::vector<stdfs::path> AddedResources::Jars() const {
  std::vector<stdfs::path> jars;
  for (const Entry& entry : entries_) {
    if (entry.kind == ResourceKind::kJar) jars.push_back(entry.file);
  }
  return jars;
}

stdfs::path AddedResources::WorkingFolder() const {
  stdfs::path folder = Scratch() / "work";
  try {
    stdfs::create_directory(folder);
    std::map<std::string, const Entry*> wanted;
    for (const Entry& entry : entries_) {
      if (entry.kind != ResourceKind::kJar) wanted[entry.name] = &entry;
    }
    const auto state_of = [](const Entry& entry) {
      return (entry.kind == ResourceKind::kArchive ? "archive " : "") + StateOfResource(entry.file);
    };
    std::erase_if(placed_, [&](const auto& placed) {
      const auto& [name, state] = placed;
      if (wanted.contains(name) && state_of(*wanted[name]) == state) return false;
      stdfs::remove_all(folder / name);
      return true;
    });
    for (const auto& [name, entry] : wanted) {
      if (placed_.contains(name)) continue;
      const std::string state = state_of(*entry);
      stdfs::remove_all(folder / name);
      try {
        PlaceResource(entry->kind, entry->file, folder / name);
      } catch (const Error& error) {
        error.ThrowAt("cannot unpack " + entry->text);
      }
      placed_[name] = state;
    }
  } catch (const stdfs::filesystem_error& error) {
    throw SystemError(error.path1().string(), "cannot copy the added file", error.code().value());
  }
  return folder;
}

}  // namespace forage
