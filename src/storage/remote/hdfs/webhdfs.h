#pragma once

#include <mutex>

#include "storage/remote/hdfs/permissions.h"

namespace forage::remote {

// HDFS through a NameNode's WebHDFS, or through HttpFS.
class WebHdfs : public FileServer {
 public:
  WebHdfs(const ServerUrl& url, const Settings& settings);

  std::optional<FileInfo> Stat(const Path& path) override;
  std::vector<FileInfo> List(const Path& folder) override;
  std::string Read(const Path& file, std::int64_t offset, std::size_t size) override;

  // HDFS's usual block. Hadoop 2.6 joins only files of whole blocks.
  std::size_t PieceBytes() const override { return 128 << 20; }
  std::size_t PieceBytesMin() const override { return 1; }
  std::unique_ptr<Upload> BeginUpload(const Path& file) override;
  void MakeFolders(const Path& folder) override;
  void MakeMark(const Path& path) override { MakeFolders(path); }
  void RemoveMark(const Path& path) override { Delete(path); }

  void Rename(const Path& from, const Path& to) override;
  void ResumeRename(const Path& /*from*/, const Path& /*to*/) override {}
  void Replace(const Path& from, const Path& to) override;
  void Remove(const Path& path) override;

  void SetModified(const Path& path, std::int64_t seconds) override;
  FileAttributes AttributesOf(const Path& path) override;
  bool ChangeAttributes(const Path& path, const FileAttributes& change) override;
  bool CopyAttributes(const Path& from, const Path& to) override;

  std::string Url(const Path& path) const override { return nodes_.Url(path); }
  std::string Uri(const Path& path) override;

  // Writes a whole file in one request, and tries again if a DataNode fails. A private file gets
  // no permission but its owner's.
  enum class CreateMode { kNew, kNewPrivate, kOverwrite };
  void Create(const Path& file, const InputFile& bytes, CreateMode mode);
  // Moves the blocks of `sources` to the end of `target`, all or none. False if HDFS cannot join
  // these files.
  bool Concat(const Path& target, std::span<const Path> sources);

 private:
  static constexpr int kBufferBytes = 128 << 10;

  // With no regard to a Replace that was interrupted.
  std::optional<FileInfo> StatOnce(const Path& path);
  std::vector<FileInfo> ListOnce(const Path& folder);
  nlohmann::json StatusOf(const Path& path);
  void Change(const std::string& method, const Path& path, const std::string& operation);
  void Delete(const Path& path);
  std::string AskForName();

  // False if the server refused without saying why, as HttpFS does.
  bool TryMove(const Path& from, const Path& to, std::string_view option);
  void ReplaceInSteps(const Path& from, const Path& to);
  void PutBack(const Path& file);
  void ForgetOldVersion(const Path& file);

  NameNodes nodes_;
  NewPermissions permissions_;
  std::atomic<bool> has_batches_ = true;
  std::atomic<bool> is_httpfs_ = false;
  std::atomic<bool> takes_rename_options_ = false;  // True once it has been seen to.
  std::mutex mutex_;
  std::string name_;
};

}  // namespace forage::remote
