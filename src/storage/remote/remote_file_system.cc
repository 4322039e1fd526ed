#include "storage/remote/remote_file_system.h"

#include "base/error.h"
#include "base/text.h"
#include "storage/remote/remote_file.h"

namespace forage::remote {

RemoteFileSystem::RemoteFileSystem(const Settings& settings)
    : url_(ServerUrl::OfFileSystem(settings)),
      server_(url_.IsS3() ? ConnectS3(url_, settings, [this] { CheckLeases(); })
                          : ConnectWebHdfs(url_, settings)),
      leases_(*server_, settings.lease_time),
      outbox_(*server_, settings.home) {
  machine_.MakeFolders(Path::OnMachine(settings.home.string()));
}

void RemoteFileSystem::CheckLeases() const {
  if (!HasLostLock()) return;
  throw TransientError(
      {server_->Url(Path()),
       "this command's lease on its locks ran out, so another may have taken over",
       "run it again; if the machine or the server often stalls, raise the lease_time setting"});
}

void RemoteFileSystem::Flush(const Path& path, int depth) {
  CheckLeases();
  outbox_.Flush(path, depth);
}

std::optional<FileInfo> RemoteFileSystem::Stat(const Path& path) {
  if (path.on_machine()) return machine_.Stat(path);
  Flush(path, 0);
  return server_->Stat(path);
}

std::vector<FileInfo> RemoteFileSystem::List(const Path& folder) {
  if (folder.on_machine()) return machine_.List(folder);
  Sync(folder);
  return server_->List(folder);
}

std::unique_ptr<InputFile> RemoteFileSystem::Open(const Path& file) {
  if (file.on_machine()) return machine_.Open(file);
  // A scratch file is read back soon, and need never leave this machine.
  if (std::optional<std::string> unsent = outbox_.Unsent(file); unsent && !server_->Stat(file)) {
    const std::int64_t size_bytes = std::ssize(*unsent);
    return std::make_unique<RemoteFile>(
        size_bytes, [bytes = *std::move(unsent)](std::int64_t offset, std::size_t size) {
          return bytes.substr(offset, size);
        });
  }
  const std::optional<FileInfo> found = Stat(file);
  if (!found || found->is_folder)
    throw SystemError(MachinePath(file), "cannot open", found ? EISDIR : ENOENT);
  return std::make_unique<RemoteFile>(
      found->size_bytes, [this, file](std::int64_t offset, std::size_t size) {
        std::string bytes = server_->Read(file, offset, size);
        CheckLeases();  // Or a commit may have replaced the file meanwhile.
        return bytes;
      });
}

void RemoteFileSystem::Append(const Path& file, std::string_view bytes) {
  if (file.on_machine()) return machine_.Append(file, bytes);
  CheckLeases();
  outbox_.Append(file, bytes);
}

void RemoteFileSystem::Sync(const Path& path) {
  if (path.on_machine()) return machine_.Sync(path);
  Flush(path, 1);
}

bool RemoteFileSystem::MakeFolder(const Path& folder) {
  if (folder.on_machine()) return machine_.MakeFolder(folder);
  const std::optional<FileInfo> found = Stat(folder);
  if (found && !found->is_folder)
    throw SystemError(MachinePath(folder), "cannot create the folder", EEXIST);
  if (!found) server_->MakeFolders(folder);
  return !found;
}

bool RemoteFileSystem::PrepareMove(const Path& from, const Path& to) {
  if (from.on_machine() != to.on_machine())
    throw SystemError(MachinePath(from), "cannot move to " + MachinePath(to), EXDEV);
  if (from.on_machine()) return false;
  Flush(to, 0);
  Flush(from, Outbox::kAnyDepth);
  CheckLeases();
  return true;
}

void RemoteFileSystem::Rename(const Path& from, const Path& to) {
  PrepareMove(from, to) ? server_->Rename(from, to) : machine_.Rename(from, to);
}

void RemoteFileSystem::Replace(const Path& from, const Path& to) {
  PrepareMove(from, to) ? server_->Replace(from, to) : machine_.Replace(from, to);
}

void RemoteFileSystem::ResumeRename(const Path& from, const Path& to) {
  if (from.on_machine() || to.on_machine()) return;
  CheckLeases();
  server_->ResumeRename(from, to);
}

void RemoteFileSystem::SetModified(const Path& path, std::int64_t seconds) {
  if (path.on_machine()) return machine_.SetModified(path, seconds);
  Flush(path, 0);
  server_->SetModified(path, seconds);
}

void RemoteFileSystem::Remove(const Path& path) {
  if (path.on_machine()) return machine_.Remove(path);
  outbox_.Discard(path);
  CheckLeases();
  server_->Remove(path);
}

std::unique_ptr<FileLock> RemoteFileSystem::TryLock(const Path& file, LockMode mode) {
  if (file.on_machine()) return machine_.TryLock(file, mode);
  CheckLeases();
  std::unique_ptr<FileLock> lock = leases_.TryLock(file, mode);
  if (lock && mode == LockMode::kExclusive && !Exists(file))
    server_->BeginUpload(file)->Send(RemoteFile(0, nullptr), true);
  return lock;
}

std::string RemoteFileSystem::MachinePath(const Path& path) const {
  return path.on_machine() ? path.absolute() : server_->Url(path);
}

std::string RemoteFileSystem::Uri(const Path& path) {
  return path.on_machine() ? path.ToString() : server_->Uri(path);
}

Path RemoteFileSystem::Resolve(std::string_view uri) {
  if (std::optional<Path> path = PathOn(url_, uri)) return *path;
  if (uri.starts_with("hdfs://") && !url_.IsS3()) {
    ServerUrl named = url_;
    const std::string root = server_->Uri(Path());
    named.options["name"] = Split(root, '/').at(2);
    if (std::optional<Path> path = PathOn(named, uri)) return *path;
  }
  return Path::Parse(uri);
}

}  // namespace forage::remote
