#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/site_settings.h"
#include "storage/file_system.h"
#include "storage/remote/server_url.h"

namespace forage::remote {

// One file's bytes on their way, in order. They are added to a file that exists.
class Upload {
 public:
  virtual ~Upload() = default;

  // A piece has at most FileServer::PieceBytes(), and each but the last at least PieceBytesMin().
  virtual void Send(const InputFile& piece, bool is_last) = 0;
  // Removes what the pieces so far have left beside the file.
  virtual void Abandon() {}
};

// What HDFS keeps of a file beside its bytes. In a change, an empty field stays as it is.
struct FileAttributes {
  std::optional<unsigned> mode;
  std::string owner;
  std::string group;
  std::optional<int> copies;
};

// A cluster's files. Calls mean what FileSystem's do, and each is durable on return. A listing
// shows every change that has returned. Safe from any thread.
class FileServer {
 public:
  virtual ~FileServer() = default;

  virtual std::optional<FileInfo> Stat(const Path& path) = 0;
  virtual std::vector<FileInfo> List(const Path& folder) = 0;
  // Exactly those bytes.
  virtual std::string Read(const Path& file, std::int64_t offset, std::size_t size) = 0;

  virtual std::size_t PieceBytes() const { return 16 << 20; }
  virtual std::size_t PieceBytesMin() const = 0;
  virtual std::unique_ptr<Upload> BeginUpload(const Path& file) = 0;
  virtual void MakeFolders(const Path& folder) = 0;
  // The cheapest entry that a listing shows, with the server's time. It needs no parent.
  virtual void MakeMark(const Path& path) = 0;
  virtual void RemoveMark(const Path& path) = 0;

  virtual void Rename(const Path& from, const Path& to) = 0;
  virtual void ResumeRename(const Path& from, const Path& to) = 0;
  // If it is interrupted, both files may be left.
  virtual void Replace(const Path& from, const Path& to) = 0;
  virtual void Remove(const Path& path) = 0;

  virtual void SetModified(const Path& path, std::int64_t seconds) = 0;
  virtual FileAttributes AttributesOf(const Path& path) = 0;
  // False if the server keeps none.
  virtual bool ChangeAttributes(const Path& path, const FileAttributes& change) = 0;
  // Gives `to` the group, ACL, permissions, replication and owner of `from`, if that exists, in
  // that order. False if it had to stop, as this user may not give that group or owner.
  virtual bool CopyAttributes(const Path& /*from*/, const Path& /*to*/) { return true; }

  // For messages, with no request.
  virtual std::string Url(const Path& path) const = 0;
  virtual std::string Uri(const Path& path) = 0;
};

std::unique_ptr<FileServer> ConnectWebHdfs(const ServerUrl& url, const Settings& settings);
// A move is many requests. `check_may_change` comes before each, and throws to stop it.
std::unique_ptr<FileServer> ConnectS3(const ServerUrl& url, const Settings& settings,
                                      std::function<void()> check_may_change);

// How long a request waits for a server that is away, as during a fail-over.
inline std::chrono::seconds Patience(const Settings& settings) { return settings.lease_time / 2; }

}  // namespace forage::remote
