#include "storage/local_input_file.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/cancellation.h"
#include "base/text.h"
#include "storage/stored_checksums.h"

namespace forage {

LocalInputFile::LocalInputFile(std::string path, bool checks)
    : descriptor_(std::move(path), O_RDONLY),
      checksums_(checks ? LoadChecksums(descriptor_) : std::nullopt),
      size_bytes_(checksums_ ? checksums_->size_bytes() : descriptor_.Status().st_size),
      was_held_(checksums_ ? checksums_->chunk_count() : 0) {}

std::size_t LocalInputFile::ReadAt(std::int64_t offset, std::span<char> into) const {
  if (!checksums_ || offset < 0) return descriptor_.ReadAt(offset, into);
  const std::int64_t chunk_bytes = checksums_->chunk_bytes();
  const std::int64_t wanted = std::clamp<std::int64_t>(size_bytes_ - offset, 0, std::ssize(into));
  const std::int64_t end = offset + wanted;
  const std::int64_t whole_chunks_end = end == size_bytes_ ? end : end - end % chunk_bytes;
  for (std::int64_t at = offset; at < end;) {
    const bool takes_whole_chunks = at % chunk_bytes == 0 && at < whole_chunks_end;
    const std::int64_t next =
        takes_whole_chunks ? whole_chunks_end : std::min(end, at - at % chunk_bytes + chunk_bytes);
    const std::span<char> part = into.subspan(at - offset, next - at);
    takes_whole_chunks ? ReadChunks(at / chunk_bytes, part) : ReadPartOfChunk(at, part);
    at = next;
  }
  return wanted;
}

void LocalInputFile::Check(std::int64_t begin, std::int64_t end) const {
  if (!checksums_ || begin >= end) return;
  const std::int64_t step = std::max<std::int64_t>(checksums_->chunk_bytes(), 256 << 10);
  ByteBuffer buffer;
  for (std::int64_t offset = begin - begin % checksums_->chunk_bytes(); offset < end;
       offset += step) {
    ThrowIfCancelled();
    const std::size_t size = std::min(step, end - offset);
    ReadAt(offset, {buffer.Room(size), size});
  }
}

void LocalInputFile::ReadChunks(std::size_t first_chunk, std::span<char> into) const {
  const std::int64_t chunk_bytes = checksums_->chunk_bytes();
  const std::int64_t offset = static_cast<std::int64_t>(first_chunk) * chunk_bytes;
  const std::string_view bytes(into.data(), descriptor_.ReadAt(offset, into));
  if (bytes.size() != into.size()) FailAt(offset);
  for (std::int64_t at = 0; at < std::ssize(bytes); at += chunk_bytes) {
    if (!checksums_->Matches(first_chunk++, bytes.substr(at, chunk_bytes))) FailAt(offset + at);
  }
}

void LocalInputFile::ReadPartOfChunk(std::int64_t offset, std::span<char> into) const {
  const std::int64_t chunk_bytes = checksums_->chunk_bytes();
  const std::size_t chunk = offset / chunk_bytes;
  const std::int64_t skipped = offset % chunk_bytes;
  const std::lock_guard lock(mutex_);
  if (held_chunk_ != chunk) {
    if (was_held_[chunk]) {
      if (descriptor_.ReadAt(offset, into) != into.size()) FailAt(offset - skipped);
      return;
    }
    held_chunk_.reset();
    const std::size_t size = std::min(chunk_bytes, size_bytes_ - (offset - skipped));
    ReadChunks(chunk, {held_.Room(size), size});
    held_chunk_ = chunk;
    was_held_[chunk] = true;
  }
  std::copy_n(held_.data() + skipped, into.size(), into.data());
}

void LocalInputFile::FailAt(std::int64_t offset) const {
  const std::string& path = descriptor_.path();
  if (!LoadChecksums(descriptor_)) {
    throw Error({.cause = fmt::format("{} changed while it was being read", Printable(path)),
                 .fix = "run the command again"});
  }
  throw Error({.cause = fmt::format(
                   "{} is damaged: bytes {} to {} do not match their checksum", Printable(path),
                   WithThousands(offset),
                   WithThousands(std::min(offset + checksums_->chunk_bytes(), size_bytes_) - 1)),
               .fix = "restore the file from a backup, or write its rows again; to read it as it "
                      "is, first run 'touch' on it"});
}

}  // namespace forage
