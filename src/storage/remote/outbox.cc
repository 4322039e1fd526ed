#include "storage/remote/outbox.h"

#include <algorithm>

#include "base/job.h"

namespace forage::remote {
namespace {

// HDFS spends much of an upload waiting for the block to be closed.
constexpr std::size_t kOutboxSendersMax = 6;
constexpr std::size_t kUnsentBytesMax = 16 << 20;

}  // namespace

// Stretches of the spool, read as one file.
class Outbox::Piece : public InputFile {
 public:
  Piece(const UnnamedFile& spool, std::vector<Extent> extents)
      : spool_(spool), extents_(std::move(extents)) {
    for (const Extent& extent : extents_) starts_.push_back(starts_.back() + extent.size);
  }

  std::int64_t size_bytes() const override { return static_cast<std::int64_t>(starts_.back()); }

  std::size_t ReadAt(std::int64_t offset, std::span<char> into) const override {
    std::span<std::byte> room = std::as_writable_bytes(into);
    for (auto at = static_cast<std::size_t>(offset); !room.empty() && at < starts_.back();) {
      const auto index = std::ranges::upper_bound(starts_, at) - starts_.begin() - 1;
      const std::size_t count = std::min(room.size(), starts_[index + 1] - at);
      spool_.ReadAt(extents_[index].offset + at - starts_[index], room.first(count));
      room = room.subspan(count);
      at += count;
    }
    return into.size() - room.size();
  }

  void FreeDisk() const {
    for (const Extent& extent : extents_) spool_.Release(extent.offset, extent.size);
  }

 private:
  const UnnamedFile& spool_;
  std::vector<Extent> extents_;
  std::vector<std::size_t> starts_ = {0};  // Of each extent within the piece, and then its end.
};

Outbox::~Outbox() {
  const Lock lock(mutex_);
  is_ending_ = true;
}

void Outbox::Append(const Path& file, std::string_view bytes) {
  Lock lock(mutex_);
  if (!spool_) spool_ = std::make_unique<UnnamedFile>(scratch_folder_);
  const Extent extent{spool_->size_bytes(), bytes.size()};
  Pending& pending = files_.try_emplace(file, Pending{.file = file}).first->second;
  if (pending.failure) std::rethrow_exception(pending.failure);
  spool_->Append(std::as_bytes(std::span(bytes)));
  unclaimed_by_bytes_.erase({pending.bytes, &pending});
  if (!bytes.empty()) pending.extents.push_back(extent);
  pending.bytes += bytes.size();
  waiting_bytes_ += bytes.size();
  if (!pending.is_claimed) unclaimed_by_bytes_.emplace(pending.bytes, &pending);

  changed_.wait(lock, [&] {
    if (sender_count_ < kOutboxSendersMax && NextDue() != nullptr) {
      std::erase_if(senders_, [](const std::future<void>& sender) {
        return sender.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
      });
      senders_.push_back(std::async(std::launch::async, InThisJob([this] { SendWhileDue(); })));
      ++sender_count_;
    }
    return waiting_bytes_ + sending_bytes_ <= disk_bytes_ || sender_count_ + sending_bytes_ == 0;
  });
}

Outbox::Pending* Outbox::NextDue() const {
  if (unclaimed_by_bytes_.empty() || is_ending_) return nullptr;
  const auto [bytes, largest] = *unclaimed_by_bytes_.rbegin();
  // Sending begins before the disk's share is used up, so that writers need not wait for it.
  const bool is_crowded = waiting_bytes_ > disk_bytes_ / 8 * 7;
  return bytes >= (is_crowded ? server_.PieceBytesMin() : server_.PieceBytes()) ? largest : nullptr;
}

void Outbox::SendWhileDue() {
  Lock lock(mutex_);
  while (Pending* pending = NextDue()) {
    Claim(*pending);
    SendPiece(lock, *pending, false);
    Release(*pending);
  }
  --sender_count_;
  changed_.notify_all();
}

std::vector<Path> Outbox::Find(const Path& path, int depth) const {
  std::vector<Path> found;
  const std::string& text = path.absolute();
  for (auto entry = files_.lower_bound(path);
       entry != files_.end() && entry->first.absolute().starts_with(text); ++entry) {
    const std::string_view below =
        std::string_view(entry->first.absolute()).substr(path.IsRoot() ? 0 : text.size());
    if (path.Contains(entry->first) && std::ranges::count(below, '/') <= depth)
      found.push_back(entry->first);
    if (depth == 0) break;
  }
  return found;
}

Outbox::Pending* Outbox::Claim(Lock& lock, const Path& file) {
  auto found = files_.end();
  changed_.wait(lock, [&] {
    found = files_.find(file);
    return found == files_.end() || !found->second.is_claimed;
  });
  if (found == files_.end()) return nullptr;
  Claim(found->second);
  return &found->second;
}

void Outbox::Claim(Pending& pending) {
  pending.is_claimed = true;
  unclaimed_by_bytes_.erase({pending.bytes, &pending});
}

void Outbox::Release(Pending& pending) {
  pending.is_claimed = false;
  if (pending.bytes == 0 && !pending.upload && !pending.failure) {
    files_.erase(files_.find(pending.file));
  } else {
    unclaimed_by_bytes_.emplace(pending.bytes, &pending);
  }
  changed_.notify_all();
}

void Outbox::Flush(const Path& path, int depth) {
  Lock lock(mutex_);
  for (const Path& file : Find(path, depth)) {
    Pending* pending = Claim(lock, file);
    if (pending == nullptr) continue;
    for (bool is_last = false; !is_last && !pending->failure;) {
      is_last = pending->bytes <= server_.PieceBytes();
      SendPiece(lock, *pending, is_last);
    }
    const std::exception_ptr failure = pending->failure;
    Release(*pending);
    if (failure) std::rethrow_exception(failure);
  }
}

void Outbox::Discard(const Path& path) {
  std::unique_ptr<Upload> upload;
  {
    Lock lock(mutex_);
    for (const Path& file : Find(path, kAnyDepth)) {
      Pending* pending = Claim(lock, file);
      if (pending == nullptr) continue;
      Drop(*pending);
      // A folder takes the pieces of its files with it.
      if (file == path) upload = std::move(pending->upload);
      pending->upload.reset();
      pending->failure = nullptr;
      Release(*pending);
    }
  }
  if (upload) upload->Abandon();
}

std::optional<std::string> Outbox::Unsent(const Path& file) {
  const Lock lock(mutex_);
  const auto found = files_.find(file);
  if (found == files_.end()) return std::nullopt;
  const Pending& pending = found->second;
  if (pending.is_claimed || pending.upload || pending.failure || pending.bytes > kUnsentBytesMax)
    return std::nullopt;
  std::string bytes(pending.bytes, '\0');
  Piece(*spool_, pending.extents).ReadAt(0, bytes);
  return bytes;
}

std::vector<Outbox::Extent> Outbox::Take(Pending& pending, std::size_t size) {
  pending.bytes -= size;
  waiting_bytes_ -= size;
  std::vector<Extent> taken;
  auto next = pending.extents.begin();
  while (size > 0) {
    const std::size_t count = std::min(size, next->size);
    taken.push_back({next->offset, count});
    *next = {next->offset + count, next->size - count};
    if (next->size == 0) ++next;
    size -= count;
  }
  pending.extents.erase(pending.extents.begin(), next);
  return taken;
}

void Outbox::Drop(Pending& pending) { Piece(*spool_, Take(pending, pending.bytes)).FreeDisk(); }

void Outbox::SendPiece(Lock& lock, Pending& pending, bool is_last) {
  const std::size_t size = std::min(pending.bytes, server_.PieceBytes());
  const Piece piece(*spool_, Take(pending, size));
  sending_bytes_ += size;
  lock.unlock();
  std::exception_ptr failure;
  try {
    if (!pending.upload) pending.upload = server_.BeginUpload(pending.file);
    pending.upload->Send(piece, is_last);
    if (is_last) pending.upload.reset();
  } catch (...) {
    failure = std::current_exception();
  }
  piece.FreeDisk();
  lock.lock();
  sending_bytes_ -= size;
  pending.failure = failure;
  if (failure) Drop(pending);
}

}  // namespace forage::remote
