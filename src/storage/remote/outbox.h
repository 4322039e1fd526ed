#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "storage/remote/file_server.h"
#include "storage/scratch_array.h"

namespace forage::remote {

// Bytes that have been appended to remote files, and wait on this machine's disk until a file has
// a whole piece to send. When too many wait, the files with the most go first. Safe from any
// thread.
class Outbox {
 public:
  static constexpr std::size_t kDiskBytes = 512 << 20;

  Outbox(FileServer& server, std::filesystem::path scratch_folder,
         std::size_t disk_bytes = kDiskBytes)
      : server_(server), scratch_folder_(std::move(scratch_folder)), disk_bytes_(disk_bytes) {}
  ~Outbox();
  Outbox(const Outbox&) = delete;
  Outbox& operator=(const Outbox&) = delete;

  // Waits while more than `disk_bytes` are on the disk, unless no file has enough to send.
  void Append(const Path& file, std::string_view bytes);

  // These take the path itself, and what lies up to `depth` levels below it.
  static constexpr int kAnyDepth = 1 << 20;
  void Flush(const Path& path, int depth);
  void Discard(const Path& path);

  // The bytes of a small file of which none have been sent.
  std::optional<std::string> Unsent(const Path& file);

 private:
  using Lock = std::unique_lock<std::mutex>;
  class Piece;
  struct Extent {
    std::size_t offset;
    std::size_t size;
  };
  struct Pending {
    Path file;
    std::vector<Extent> extents;
    std::size_t bytes = 0;
    std::unique_ptr<Upload> upload;
    // A piece is missing after a failure, so the file cannot be gone on with.
    std::exception_ptr failure;
    bool is_claimed = false;  // By the one thread that may use `upload`.
  };

  std::vector<Path> Find(const Path& path, int depth) const;
  // Waits for the file's other sender. Null if nothing of the file is left by then.
  Pending* Claim(Lock& lock, const Path& file);
  void Claim(Pending& pending);
  void Release(Pending& pending);
  // Null if no file should be sent yet.
  Pending* NextDue() const;
  void SendWhileDue();
  // Sends up to one piece of a claimed file, and lets go of the lock meanwhile. A failure is kept
  // with the file, whose next write or flush throws it.
  void SendPiece(Lock& lock, Pending& pending, bool is_last);
  std::vector<Extent> Take(Pending& pending, std::size_t size);
  void Drop(Pending& pending);

  FileServer& server_;
  std::filesystem::path scratch_folder_;
  std::size_t disk_bytes_;
  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable changed_;
  std::unique_ptr<UnnamedFile> spool_;
  std::map<Path, Pending> files_;
  std::set<std::pair<std::size_t, Pending*>> unclaimed_by_bytes_;
  std::size_t waiting_bytes_ = 0;
  std::size_t sending_bytes_ = 0;
  std::size_t sender_count_ = 0;
  bool is_ending_ = false;
  std::list<std::future<void>> senders_;  // Last, so that they end before what they use.
};

}  // namespace forage::remote
