// forage never appends. HDFS refuses to unless it has spare DataNodes, and in erasure-coded
// folders. So each piece becomes a hidden file of its own, and the last joins them.
#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "storage/copying_name.h"
#include "storage/remote/hdfs/webhdfs.h"

namespace forage::remote {
namespace {

// Each piece ends a block, and each block takes a NameNode's memory for as long as the file lives.
// A file whose pieces are smaller than this, on average, is written once more.
constexpr std::int64_t kJoinedBlockBytesMin = 8 << 20;
// Proxies and HttpFS's Tomcat take 8 KB of headers.
constexpr std::size_t kConcatListBytesMax = 4 << 10;
constexpr std::int64_t kRewriteWindowBytes = 4 << 20;

// Files on the server, read as one by a single thread, from the start to the end.
class ChainedFiles : public InputFile {
 public:
  ChainedFiles(FileServer& server, const std::vector<FileInfo>& files)
      : server_(server), files_(files) {
    for (const FileInfo& file : files) starts_.push_back(starts_.back() + file.size_bytes);
  }

  std::int64_t size_bytes() const override { return starts_.back(); }

  std::size_t ReadAt(std::int64_t offset, std::span<char> into) const override {
    std::size_t filled = 0;
    while (filled < into.size() && offset < size_bytes()) {
      if (offset < window_start_ || offset >= window_start_ + std::ssize(window_)) Fetch(offset);
      const std::size_t count =
          window_.copy(&into[filled], into.size() - filled, offset - window_start_);
      filled += count;
      offset += static_cast<std::int64_t>(count);
    }
    return filled;
  }

 private:
  void Fetch(std::int64_t offset) const {
    ThrowIfCancelled();
    const auto index = std::ranges::upper_bound(starts_, offset) - starts_.begin() - 1;
    window_ = server_.Read(files_[index].path, offset - starts_[index],
                           std::min(kRewriteWindowBytes, starts_[index + 1] - offset));
    window_start_ = offset;
  }

  FileServer& server_;
  const std::vector<FileInfo>& files_;
  std::vector<std::int64_t> starts_ = {0};  // Of each file, and then the end of the last.
  mutable std::string window_;
  mutable std::int64_t window_start_ = 0;
};

class HdfsUpload : public Upload {
 public:
  HdfsUpload(WebHdfs& hdfs, Path file) : hdfs_(hdfs), file_(std::move(file)) {}

  void Send(const InputFile& piece, bool is_last) override {
    std::exchange(has_begun_, true) ? AddPiece(piece) : Begin(piece);
    if (!is_last || (old_ && sent_bytes_ == 0)) return;
    try {
      Join();
    } catch (const TransientError&) {
      throw;  // Clearing up would wait as long again for each piece.
    } catch (const Error&) {
      Abandon();
      throw;
    }
    const std::int64_t size = hdfs_.Stat(file_).value_or(FileInfo{.size_bytes = -1}).size_bytes;
    // Another program may have added to an old file too.
    if (old_ ? size < old_->size_bytes + sent_bytes_ : size != sent_bytes_)
      throw Error({hdfs_.Url(file_), "the file does not have the size that was written"});
  }

  void Abandon() override {
    for (const Hidden& piece : std::exchange(pieces_, {})) hdfs_.Remove(PathOf(piece));
  }

 private:
  // Kept small, as a large write into many partitions has very many.
  struct Hidden {
    std::int64_t number;
    std::int64_t size_bytes;
  };

  Path PathOf(const Hidden& piece) const {
    return file_.Parent() / fmt::format("{}.{}", hidden_name_, piece.number);
  }

  // A new file's first piece goes under the file's own name.
  void Begin(const InputFile& piece) {
    const std::optional<FileInfo> found = hdfs_.Stat(file_);
    if (found && found->is_folder) throw SystemError(hdfs_.Url(file_), "cannot write", EISDIR);
    // Only forage's own empty files are overwritten. Another program may be writing any other, with
    // bytes that its size does not show yet.
    if (found && (found->size_bytes > 0 || piece.size_bytes() == 0 || !IsInControlFolder(file_))) {
      old_ = found;
      first_bytes_ = found->size_bytes;
      return AddPiece(piece);
    }
    hdfs_.Create(file_, piece, found ? WebHdfs::CreateMode::kOverwrite : WebHdfs::CreateMode::kNew);
    first_bytes_ = sent_bytes_ = piece.size_bytes();
  }

  void AddPiece(const InputFile& piece) {
    if (piece.size_bytes() == 0) return;
    pieces_.push_back({pieces_made_++, piece.size_bytes()});
    hdfs_.Create(PathOf(pieces_.back()), piece, WebHdfs::CreateMode::kNewPrivate);
    sent_bytes_ += piece.size_bytes();
  }

  void Join() {
    const bool has_small_blocks = std::ssize(pieces_) > 1 + sent_bytes_ / kJoinedBlockBytesMin;
    while (!pieces_.empty() && ConcatLastPieces()) {
    }
    if (!pieces_.empty() || (has_small_blocks && !old_)) Rewrite();
  }

  // From the end backwards, so that the file itself grows in one step.
  bool ConcatLastPieces() {
    const std::size_t path_bytes = UrlEncoded(PathOf(pieces_.back()).absolute()).size();
    const std::size_t count =
        std::clamp<std::size_t>(kConcatListBytesMax / path_bytes, 1, pieces_.size());
    const std::size_t kept = pieces_.size() - count;
    std::vector<Path> sources;
    std::int64_t bytes = 0;
    for (const Hidden& piece : std::span(pieces_).subspan(kept)) {
      sources.push_back(PathOf(piece));
      bytes += piece.size_bytes;
    }
    if (!hdfs_.Concat(kept == 0 ? file_ : PathOf(pieces_[kept - 1]), sources)) return false;
    pieces_.resize(kept);
    (kept == 0 ? first_bytes_ : pieces_.back().size_bytes) += bytes;
    return true;
  }

  // Reads the file and its pieces back, into one new file that then takes its place.
  void Rewrite() {
    std::vector<FileInfo> parts = {{.path = file_, .size_bytes = first_bytes_}};
    for (const Hidden& piece : pieces_)
      parts.push_back({.path = PathOf(piece), .size_bytes = piece.size_bytes});
    const Path whole = PathOf(pieces_.emplace_back(pieces_made_++, 0));
    hdfs_.Create(whole, ChainedFiles(hdfs_, parts),
                 old_ ? WebHdfs::CreateMode::kNewPrivate : WebHdfs::CreateMode::kNew);
    if (old_) {
      if (!hdfs_.CopyAttributes(file_, whole)) {
        throw Error({hdfs_.Url(file_),
                     "this HDFS can add to the file only by writing it anew, which would change "
                     "its owner or group",
                     "run the command as the file's owner, and as a member of its group"});
      }
      const FileInfo now = hdfs_.Stat(file_).value_or(FileInfo{.size_bytes = -1});
      if (now.size_bytes != old_->size_bytes || now.modified_seconds != old_->modified_seconds) {
        throw Error({hdfs_.Url(file_), "another program changed this file meanwhile",
                     "run the command again"});
      }
    }
    hdfs_.Replace(whole, file_);
    pieces_.pop_back();
    Abandon();
  }

  WebHdfs& hdfs_;
  Path file_;
  std::string hidden_name_ = NewCopyingName();
  bool has_begun_ = false;
  std::optional<FileInfo> old_;   // The file as it was, if it existed.
  std::int64_t first_bytes_ = 0;  // What the file itself holds now.
  std::vector<Hidden> pieces_;    // What follows that.
  std::int64_t pieces_made_ = 0;
  std::int64_t sent_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Upload> WebHdfs::BeginUpload(const Path& file) {
  return std::make_unique<HdfsUpload>(*this, file);
}

void WebHdfs::Create(const Path& file, const InputFile& bytes, CreateMode mode) {
  const std::string permission =
      mode == CreateMode::kNewPrivate ? "permission=600" : permissions_.ParametersFor(file, false);
  bool overwrites = mode == CreateMode::kOverwrite;
  Persist(nodes_.patience(), [&] {
    const HttpReply redirect = nodes_.AskOnce(
        "PUT", file,
        fmt::format("CREATE&overwrite={}&{}&buffersize={}", overwrites, permission, kBufferBytes));
    if (redirect.status < 300) throw Error({Url(file), "the server named no DataNode to write to"});
    overwrites = true;  // A try that fails may leave a part of the file.
    HttpReply reply = nodes_.Follow("PUT", redirect, &bytes);
    CheckReply(reply, Url(file));
    return reply;
  });
}

bool WebHdfs::Concat(const Path& target, std::span<const Path> sources) {
  // Commas separate the sources, and have no escape.
  if (sources.front().absolute().find(',') != std::string::npos) return false;
  std::string list;
  for (const Path& source : sources)
    list += (list.empty() ? "" : ",") + UrlEncoded(source.absolute());
  const HttpReply reply = nodes_.Ask("POST", target, "CONCAT&sources=" + list);
  // A repeated request fails if the first had worked.
  if (reply.status < 300 || !StatOnce(sources.front())) return true;
  if (ExceptionOf(reply) == "AccessControlException") CheckReply(reply, Url(target));
  if (FirstLineOfRefusal(reply).ends_with("is under construction")) {
    throw Error({Url(target), "another program is writing this file",
                 "run the command again when that has finished"});
  }
  return false;
}

}  // namespace forage::remote
