#include "formats/containers/container_input.h"

#include <algorithm>
#include <utility>

#include "base/cancellation.h"
#include "formats/containers/container_codecs.h"

namespace forage {
namespace {

constexpr std::size_t kReadAheadBytes = 128 << 10;

}  // namespace

ContainerInput::ContainerInput(const InputFile& file, const ContainerHeader& header,
                               std::int64_t begin_byte, std::int64_t end_byte)
    : file_(file),
      sync_mark_(header.sync_mark),
      offset_(std::max(begin_byte, header.size_bytes)),
      end_byte_(end_byte),
      size_bytes_(file.size_bytes()) {
  if (begin_byte > 0) SeekSyncMark();
}

void ContainerInput::SeekSyncMark() {
  while (offset_ < std::min(end_byte_, size_bytes_)) {
    const std::size_t found = Peek(kReadAheadBytes + sync_mark_.size()).find(sync_mark_);
    offset_ += static_cast<std::int64_t>(std::min(found, kReadAheadBytes));
    if (found != std::string_view::npos) return;
  }
  offset_ = size_bytes_;
}

bool ContainerInput::HasNext() {
  while (offset_ < size_bytes_) {
    // No length starts with the mark's first byte.
    if (Peek(1)[0] != sync_mark_[0]) return true;
    // The next range would not find a damaged mark, and would miss the rows after it.
    if (Peek(sync_mark_.size()) != sync_mark_) ThrowDamagedRecord();
    if (offset_ >= end_byte_) return false;
    Skip(sync_mark_.size());
  }
  return false;
}

std::string_view ContainerInput::Peek(std::size_t size) {
  const auto left = static_cast<std::size_t>(size_bytes_ - offset_);
  size = std::min(size, left);
  if (std::cmp_greater(offset_ - buffer_offset_ + size, buffer_.size())) {
    ThrowIfCancelled();
    const std::size_t wanted = std::min(std::max(size, kReadAheadBytes), left);
    buffer_.Truncate(0);
    char* room = buffer_.Room(wanted);
    if (file_.ReadAt(offset_, {room, wanted}) != wanted) ThrowDamagedRecord();
    buffer_.Keep(room + wanted);
    buffer_offset_ = offset_;
  }
  return buffer_.view().substr(offset_ - buffer_offset_, size);
}

std::string_view ContainerInput::Take(std::size_t size) {
  if (std::cmp_greater(size, size_bytes_ - offset_)) ThrowDamagedRecord();
  CheckPieceSize(size);
  const std::string_view bytes = Peek(size);
  offset_ += static_cast<std::int64_t>(size);
  return bytes;
}

std::size_t ContainerInput::TakeVLong() {
  const std::string_view bytes = Peek(kVLongMaxBytes);
  WritableInput in(bytes);
  const std::int64_t number = in.VLong();
  if (number < 0) ThrowDamagedRecord();
  Skip(bytes.size() - in.rest().size());
  return number;
}

void ContainerInput::Skip(std::size_t size) {
  if (std::cmp_greater(size, size_bytes_ - offset_)) ThrowDamagedRecord();
  offset_ += static_cast<std::int64_t>(size);
}

}  // namespace forage
